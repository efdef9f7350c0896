name: huecut
display_name: huecut
categories: [Segmentation, Measurement]
contributions:
  commands:
    - id: huecut.panel
      title: Open the huecut panel
      python_name: huecut.napari.panel:Panel
  widgets:
    - command: huecut.panel
      display_name: Classes, regions and objects
