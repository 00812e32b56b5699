rewrite_add_layer(rewrite_dsl "compile types")
target_link_libraries(rewrite_dsl PUBLIC rewrite_engine PRIVATE taocpp::pegtl)
