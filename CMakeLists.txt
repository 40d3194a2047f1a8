cmake_minimum_required(VERSION 3.25)
project(skerry VERSION 0.2.0 LANGUAGES C)

option(SKERRY_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(SKERRY_FUZZ "Build the fuzzers, with clang; needs SKERRY_TESTS" OFF)
option(SKERRY_TESTS "Build the unit tests" OFF)

set(CMAKE_C_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(SKERRY_WARNINGS -Wall -Wextra -Werror -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes
    -Wwrite-strings -Wpointer-arith -Wundef -Wvla -Wno-missing-field-initializers)

add_compile_definitions(_GNU_SOURCE SKERRY_VERSION="${PROJECT_VERSION}")
include_directories(${PROJECT_SOURCE_DIR})
include_directories(SYSTEM ${PROJECT_BINARY_DIR}/generated)
# The archive common comes after the libraries that a program names for it.
add_link_options(-Wl,--no-as-needed)
if(SKERRY_SANITIZE)
    add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
    # Static, so that the commands still start under a tool that preloads a library, such as stdbuf.
    add_link_options(-fsanitize=address,undefined -static-libasan -static-libubsan)
elseif(SKERRY_FUZZ)
    add_compile_options(-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=address,undefined)
    set(SKERRY_WARNINGS -w)
endif()

# Each library is the target PkgConfig::NAME. Any source may include its headers, but a program links
# only those that it names, so the linker stops a command from reaching for the bus or the database.
find_package(PkgConfig REQUIRED)
foreach(library glib-2.0 jansson libnats libpq libprotobuf-c libsodium libuv munge openssl sqlite3)
    pkg_check_modules(${library} REQUIRED QUIET IMPORTED_TARGET ${library})
    include_directories(SYSTEM ${${library}_INCLUDE_DIRS})
endforeach()

# skerry_component(NAME [LIBRARY...]): each subfolder of this folder becomes the target NAME-SUBFOLDER,
# and the archive NAME gathers them. Sources directly in this folder are the programs' entry points.
function(skerry_component name)
    add_library(${name} STATIC)
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
    target_link_libraries(${name} PUBLIC ${ARGN})
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
    list(FILTER sources INCLUDE REGEX "/")
    foreach(source ${sources})
        string(REGEX REPLACE "/.*" "" subject ${source})
        set(part ${name}-${subject})
        if(NOT TARGET ${part})
            add_library(${part} OBJECT)
            target_compile_options(${part} PRIVATE ${SKERRY_WARNINGS})
            add_dependencies(${part} proto)
            target_sources(${name} PRIVATE $<TARGET_OBJECTS:${part}>)
        endif()
        target_sources(${part} PRIVATE ${source})
    endforeach()
endfunction()

# For a folder whose code is also in libskerry. Nothing can replace its functions, so they are called as directly as ever.
macro(skerry_shareable)
    set(CMAKE_POSITION_INDEPENDENT_CODE ON)
    add_compile_options(-fno-semantic-interposition)
endmacro()

# skerry_program(NAME MAIN [LIBRARY...])
function(skerry_program name main)
    add_executable(${name} ${main})
    target_compile_options(${name} PRIVATE ${SKERRY_WARNINGS})
    target_link_libraries(${name} PRIVATE ${ARGN})
endfunction()

foreach(folder proto common federation cluster dbd noded cli packaging tests/bench)
    add_subdirectory(${folder})
endforeach()
if(SKERRY_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
