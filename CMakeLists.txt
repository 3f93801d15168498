cmake_minimum_required(VERSION 3.16)
project(vision_memory_ros)

# setup.py sets ROS_WHEELS to the prefix of ROS as pip installs it; colcon leaves it unset.
if(ROS_WHEELS)
  list(PREPEND CMAKE_PREFIX_PATH ${ROS_WHEELS})
  set(ENV{AMENT_PREFIX_PATH} ${ROS_WHEELS})
  set(PYTHON_INSTALL_DIR lib CACHE INTERNAL "")
  set(CMAKE_INSTALL_RPATH $ORIGIN)
endif()

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
include(cmake/message_packages.cmake)

file(GLOB interfaces CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} msg/*.msg srv/*.srv)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES ${message_packages})

if(ROS_WHEELS)
  # ROS opens these two by bare name, which works without a library path only if they are loaded already.
  set(extension ${PROJECT_NAME}_s__rosidl_typesupport_c)
  target_link_options(${extension} PRIVATE LINKER:--no-as-needed)
  set_property(TARGET ${extension} APPEND PROPERTY LINK_LIBRARIES
    ${PROJECT_NAME}__rosidl_typesupport_fastrtps_c ${PROJECT_NAME}__rosidl_typesupport_introspection_c)
else()
  # ament_python_install_package would clash with the generated package of the same name.
  install(DIRECTORY ${PROJECT_NAME}/ DESTINATION ${PYTHON_INSTALL_DIR}/${PROJECT_NAME}
    PATTERN __pycache__ EXCLUDE PATTERN msg EXCLUDE PATTERN srv EXCLUDE PATTERN *.so EXCLUDE PATTERN *.csv EXCLUDE)
  # In the source that is a link, which would dangle here.
  install(FILES config/salience.csv DESTINATION ${PYTHON_INSTALL_DIR}/${PROJECT_NAME}/text)
  install(PROGRAMS resource/vision-memory DESTINATION bin)
  install(PROGRAMS resource/vision-memory DESTINATION lib/${PROJECT_NAME})
  install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
