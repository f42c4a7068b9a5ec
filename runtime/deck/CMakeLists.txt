target_sources(quern_app PRIVATE
  # From bytes to typed words
  buffer.c text.c words.c args.c numbers.c advice.c
  # The language
  script.c substitute.c formula.c variables.c variable_commands.c builtins.c deck.c console.c)
