"""The first paper's methods: HC, HCPC, EPCH and REVBH."""
