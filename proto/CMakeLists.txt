skerry_shareable()
find_program(PROTOC protoc-c REQUIRED)
file(GLOB schemas CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} *.proto)
list(TRANSFORM schemas PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE inputs)
list(TRANSFORM schemas PREPEND ${PROJECT_BINARY_DIR}/generated/ OUTPUT_VARIABLE stems)
list(TRANSFORM stems REPLACE "\\.proto$" ".pb-c.c" OUTPUT_VARIABLE sources)
list(TRANSFORM stems REPLACE "\\.proto$" ".pb-c.h" OUTPUT_VARIABLE headers)

# Generated aside and copied where different, so that editing one schema rebuilds only what includes it.
add_custom_command(OUTPUT generated.stamp BYPRODUCTS ${sources} ${headers}
    COMMAND ${CMAKE_COMMAND} -E rm -rf fresh
    COMMAND ${CMAKE_COMMAND} -E make_directory fresh ${PROJECT_BINARY_DIR}/generated/proto
    COMMAND ${PROTOC} -I${PROJECT_SOURCE_DIR} -I/usr/include --c_out=fresh ${inputs}
    COMMAND sh -c "'${CMAKE_COMMAND}' -E copy_if_different fresh/proto/* '${PROJECT_BINARY_DIR}/generated/proto'"
    COMMAND ${CMAKE_COMMAND} -E touch generated.stamp
    DEPENDS ${inputs} VERBATIM)

add_library(proto STATIC generated.stamp ${sources})
target_link_libraries(proto PUBLIC PkgConfig::libprotobuf-c)
