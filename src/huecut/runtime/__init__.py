"""What every kernel runs on: the compiler and the thread pool."""
