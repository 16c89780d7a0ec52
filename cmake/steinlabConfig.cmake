# Gives steinlab::sdk and steinlab_add_plugin for plugins, steinlab::lab for programs, and the command steinlab::steinlab.
include(${CMAKE_CURRENT_LIST_DIR}/steinlabTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/SteinlabPlugin.cmake)
