set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/steinlab)
link_libraries(steinlab::sdk fmt::fmt)

# Parts that several plugins share.
add_library(normal STATIC targets/normal.cpp)
target_link_libraries(normal PRIVATE Eigen3::Eigen)
add_library(network_model STATIC models/network_model.cpp)
add_library(split STATIC data/split.cpp)
add_library(window STATIC layers/window.cpp)
add_library(variational STATIC layers/variational.cpp layers/variational_pass.cpp)
add_library(training STATIC trainers/descent.cpp trainers/surgery.cpp)

steinlab_add_plugin(target banana targets/banana.cpp)
steinlab_add_plugin(target funnel targets/funnel.cpp)
steinlab_add_plugin(target gaussian targets/gaussian.cpp LIBRARIES normal)
steinlab_add_plugin(target mixture targets/mixture.cpp LIBRARIES normal)
steinlab_add_plugin(target ring targets/ring.cpp)
steinlab_add_plugin(target student_t targets/student_t.cpp LIBRARIES normal)

steinlab_add_plugin(model logistic_regression models/logistic_regression.cpp)
steinlab_add_plugin(model network models/network.cpp LIBRARIES network_model)
steinlab_add_plugin(model run models/run.cpp LIBRARIES network_model)

steinlab_add_plugin(data table data/table.cpp data/columns.cpp data/features.cpp data/scaling.cpp
  LIBRARIES split Boost::headers)

steinlab_add_plugin(init file inits/file.cpp)
steinlab_add_plugin(init gaussian inits/gaussian.cpp)
steinlab_add_plugin(init prior inits/prior.cpp)
steinlab_add_plugin(init uniform inits/uniform.cpp)

steinlab_add_plugin(sampler svgd samplers/svgd.cpp)

steinlab_add_plugin(kernel imq kernels/imq.cpp)
steinlab_add_plugin(kernel linear kernels/linear.cpp)
steinlab_add_plugin(kernel matern kernels/matern.cpp)
steinlab_add_plugin(kernel per_coordinate kernels/per_coordinate.cpp)
steinlab_add_plugin(kernel preconditioned kernels/preconditioned.cpp LIBRARIES Eigen3::Eigen)
steinlab_add_plugin(kernel random_features kernels/random_features.cpp)
steinlab_add_plugin(kernel rbf kernels/rbf.cpp)
steinlab_add_plugin(kernel sum kernels/sum.cpp)

steinlab_add_plugin(schedule constant schedules/constant.cpp)
steinlab_add_plugin(schedule cyclical schedules/cyclical.cpp)
steinlab_add_plugin(schedule linear schedules/linear.cpp)
steinlab_add_plugin(schedule tanh schedules/tanh.cpp)

steinlab_add_plugin(optimizer adagrad optimizers/adagrad.cpp)
steinlab_add_plugin(optimizer adam optimizers/adam.cpp)
steinlab_add_plugin(optimizer rmsprop optimizers/rmsprop.cpp)
steinlab_add_plugin(optimizer sgd optimizers/sgd.cpp)

steinlab_add_plugin(layer add layers/add.cpp)
steinlab_add_plugin(layer average_pool layers/average_pool.cpp LIBRARIES window)
steinlab_add_plugin(layer batch_norm layers/batch_norm.cpp)
steinlab_add_plugin(layer clip layers/clip.cpp)
steinlab_add_plugin(layer concatenate layers/concatenate.cpp)
steinlab_add_plugin(layer flatten layers/flatten.cpp)
steinlab_add_plugin(layer gelu layers/gelu.cpp)
steinlab_add_plugin(layer global_average_pool layers/global_average_pool.cpp)
steinlab_add_plugin(layer hard_swish layers/hard_swish.cpp)
steinlab_add_plugin(layer leaky_relu layers/leaky_relu.cpp)
steinlab_add_plugin(layer linear layers/linear.cpp)
steinlab_add_plugin(layer max_pool layers/max_pool.cpp LIBRARIES window)
steinlab_add_plugin(layer multiply layers/multiply.cpp)
steinlab_add_plugin(layer relu layers/relu.cpp)
steinlab_add_plugin(layer scale layers/scale.cpp)
steinlab_add_plugin(layer sigmoid layers/sigmoid.cpp)
steinlab_add_plugin(layer slice layers/slice.cpp)
steinlab_add_plugin(layer tanh layers/tanh.cpp)
steinlab_add_plugin(layer unflatten layers/unflatten.cpp)
steinlab_add_plugin(layer variational_linear layers/variational_linear.cpp LIBRARIES variational)

steinlab_add_plugin(trainer fisher trainers/fisher.cpp trainers/fisher_parts.cpp LIBRARIES training ZLIB::ZLIB)
steinlab_add_plugin(trainer variational trainers/variational.cpp LIBRARIES training)

# Each heavy library stays behind the plugins that need it, and the rest builds without it.
if(TARGET found::dnnl AND OpenMP_CXX_FOUND)
  add_library(convolution STATIC layers/convolution.cpp)
  target_link_libraries(convolution PRIVATE window found::dnnl ${OpenMP_CXX_LIBRARIES})
  steinlab_add_plugin(layer conv2d layers/conv2d.cpp LIBRARIES convolution)
  steinlab_add_plugin(layer variational_conv2d layers/variational_conv2d.cpp LIBRARIES convolution variational)
else()
  message(WARNING "oneDNN was not found, so there will be no convolution layers.")
endif()

if(Protobuf_FOUND AND ONNX_FOUND)
  steinlab_add_plugin(model onnx models/onnx.cpp models/onnx/constants.cpp models/onnx/importer.cpp
    LIBRARIES network_model onnx_proto)
else()
  message(WARNING "ONNX was not found, so there will be no model onnx.")
endif()

if(PNG_FOUND AND TARGET found::turbojpeg)
  steinlab_add_plugin(data images data/images.cpp data/image_files.cpp data/pictures.cpp
    LIBRARIES split Boost::headers found::turbojpeg PNG::PNG)
else()
  message(WARNING "libpng or TurboJPEG was not found, so there will be no data images.")
endif()
