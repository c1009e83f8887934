# find_package(Crosscl) gives the imported executable Crosscl::crosscl and this function:
#
#   crosscl_add_kernels(<name>
#       SOURCES <file>...                 linked into one program
#       TARGETS <target or file>...
#       [OUTPUT <file>]                   default: <name>.bin in the current binary folder
#       [INCLUDE_DIRECTORIES <folder>...]
#       [DEFINITIONS <NAME[=VALUE]>...]
#       [OPTIONS <option>...])            further options of `crosscl compile`
#
# It adds the target <name>, which is built by default and makes a program binary. The binary is
# rebuilt when a source, an included header, a target file or crosscl changes.

if(CMAKE_VERSION VERSION_LESS 3.20)
  set(Crosscl_FOUND FALSE)
  set(Crosscl_NOT_FOUND_MESSAGE "crosscl needs CMake 3.20 or later")
  return()
endif()

if(NOT TARGET Crosscl::crosscl)
  get_filename_component(_crosscl "${CMAKE_CURRENT_LIST_DIR}/../../../bin/crosscl" ABSOLUTE)
  add_executable(Crosscl::crosscl IMPORTED GLOBAL)
  set_target_properties(Crosscl::crosscl PROPERTIES IMPORTED_LOCATION "${_crosscl}")
  unset(_crosscl)
endif()

cmake_policy(PUSH)
cmake_policy(VERSION 3.20)

function(crosscl_add_kernels name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "OUTPUT"
    "SOURCES;TARGETS;INCLUDE_DIRECTORIES;DEFINITIONS;OPTIONS")
  if(given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "crosscl_add_kernels: unknown arguments: ${given_UNPARSED_ARGUMENTS}")
  endif()
  if(NOT given_SOURCES OR NOT given_TARGETS)
    message(FATAL_ERROR "crosscl_add_kernels: SOURCES and TARGETS are required")
  endif()
  if(NOT given_OUTPUT)
    set(given_OUTPUT "${name}.bin")
  endif()
  cmake_path(ABSOLUTE_PATH given_OUTPUT BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}"
    OUTPUT_VARIABLE output)
  cmake_path(GET output PARENT_PATH output_folder)
  set(depfile "${CMAKE_CURRENT_BINARY_DIR}/${name}.d")

  # Paths are absolute, because the generators disagree on what a depfile's are relative to.
  set(arguments "")
  set(inputs "")
  foreach(source IN LISTS given_SOURCES)
    cmake_path(ABSOLUTE_PATH source)
    list(APPEND arguments "${source}")
    list(APPEND inputs "${source}")
  endforeach()
  foreach(target IN LISTS given_TARGETS)
    if(target MATCHES "/|\\.toml$")
      cmake_path(ABSOLUTE_PATH target)
      list(APPEND inputs "${target}")
    endif()
    list(APPEND arguments "--target=${target}")
  endforeach()
  foreach(folder IN LISTS given_INCLUDE_DIRECTORIES)
    cmake_path(ABSOLUTE_PATH folder)
    list(APPEND arguments "-I${folder}")
  endforeach()
  list(TRANSFORM given_DEFINITIONS PREPEND "-D")

  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${output_folder}"
    COMMAND Crosscl::crosscl compile ${arguments} ${given_DEFINITIONS} ${given_OPTIONS}
      --depfile "${depfile}" -o "${output}"
    DEPENDS ${inputs} Crosscl::crosscl
    DEPFILE "${depfile}"
    COMMENT "Compiling OpenCL kernels ${name}"
    VERBATIM)
  add_custom_target(${name} ALL DEPENDS "${output}")
endfunction()

cmake_policy(POP)
