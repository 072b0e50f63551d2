protected_tag: protected
freezes:
  - {name: the year-end freeze, from: "2030-12-20T00:00:00Z", until: "2031-01-03T00:00:00Z"}
