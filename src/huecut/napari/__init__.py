"""The napari plugin: a panel that runs huecut on image layers. `napari.yaml` declares it."""
