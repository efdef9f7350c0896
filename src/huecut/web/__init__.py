"""The two local sites: the explorer (`huecut view`) and blind rating (`huecut rate`)."""
