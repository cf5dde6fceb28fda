"""Other libraries' learners behind one interface. Each module needs its library to be installed."""
