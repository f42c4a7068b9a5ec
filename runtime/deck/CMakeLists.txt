set(reading buffer.c text.c words.c args.c numbers.c advice.c)
set(language deck_file.c substitute.c formula.c variables.c variable_commands.c builtins.c deck.c console.c
  declared_words.c preview.c roles.c)
target_sources(quern_app PRIVATE ${reading} ${language} shared_rows.c)

if(QUERN_TESTS)
  quern_add_test(text SOURCES tests/test_text.c LIBRARIES Quern::app ZLIB::ZLIB)
  quern_add_test(shared_rows SOURCES tests/test_shared_rows.c LIBRARIES Quern::app ZLIB::ZLIB
    RANKS 1 2 3 5)
  quern_add_test(language SOURCES tests/test_language.c LIBRARIES Quern::app)
  quern_add_pytest(language.lammps tests)

  add_library(quern_deck_without_files OBJECT ${reading} ${language})
  target_link_libraries(quern_deck_without_files PRIVATE Quern::core PUBLIC ZLIB::ZLIB)
  target_compile_options(quern_deck_without_files PRIVATE
    -include ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/no_files.h)
  quern_add_fuzzer(deck SOURCES fuzz/fuzz_deck.c SEEDS fuzz/seeds/deck
    LIBRARIES quern_deck_without_files)
  quern_add_fuzzer(formula SOURCES fuzz/fuzz_formula.c SEEDS fuzz/seeds/formula)
  quern_add_fuzzer(text SOURCES fuzz/fuzz_text.c SEEDS fuzz/seeds/text)
endif()
