set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/steinlab)
link_libraries(steinlab::sdk fmt::fmt)

# Parts that several plugins share.
add_library(normal STATIC targets/normal.cpp)
target_link_libraries(normal PRIVATE Eigen3::Eigen)

steinlab_add_plugin(target banana targets/banana.cpp)
steinlab_add_plugin(target funnel targets/funnel.cpp)
steinlab_add_plugin(target gaussian targets/gaussian.cpp LIBRARIES normal)
steinlab_add_plugin(target mixture targets/mixture.cpp LIBRARIES normal)
steinlab_add_plugin(target ring targets/ring.cpp)
steinlab_add_plugin(target student_t targets/student_t.cpp LIBRARIES normal)

steinlab_add_plugin(model logistic_regression models/logistic_regression.cpp)
steinlab_add_plugin(model network models/network.cpp)

steinlab_add_plugin(data table data/table.cpp data/columns.cpp data/scaling.cpp data/split.cpp LIBRARIES Boost::headers)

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

steinlab_add_plugin(layer linear layers/linear.cpp)
steinlab_add_plugin(layer relu layers/relu.cpp)
steinlab_add_plugin(layer tanh layers/tanh.cpp)
