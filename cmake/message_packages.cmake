# Finds the packages that the interfaces are built on.
set(message_packages builtin_interfaces geometry_msgs sensor_msgs std_msgs)
foreach(package ${message_packages})
  find_package(${package} REQUIRED)
endforeach()

# The ROS wheels name the Python include folders of the machine that built them, which CMake refuses.
foreach(package ${message_packages} service_msgs)
  set(target ${package}::${package}__rosidl_generator_py)
  if(TARGET ${target})
    get_property(folders TARGET ${target} PROPERTY INTERFACE_INCLUDE_DIRECTORIES)
    foreach(folder ${folders})
      if(NOT EXISTS ${folder})
        list(REMOVE_ITEM folders ${folder})
      endif()
    endforeach()
    set_property(TARGET ${target} PROPERTY INTERFACE_INCLUDE_DIRECTORIES ${folders})
  endif()
endforeach()
