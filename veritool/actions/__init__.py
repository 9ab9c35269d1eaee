"""May this tool call run now? Rules over the history of calls, and the engines that decide them."""
