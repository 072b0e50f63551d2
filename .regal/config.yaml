rules:
  idiomatic:
    # A partial rule is quadratic as an index; an object comprehension is linear.
    prefer-set-or-object-rule:
      level: ignore
    # The host finds rules by their package.
    no-defined-entrypoint:
      level: ignore
  imports:
    unresolved-reference:
      # These come from flags, the config file and data files.
      except-paths: [data.user, "data.user.**", data.cni, "data.cni.**", data.installers, "data.installers.**", data.failures, "data.acme.**"]
  performance:
    with-outside-test-context:
      ignore:
        files: ["*_test.rego"]
  style:
    # Results are cached by argument, so a function over an index is a lazy index. Passing the index would hash all of it.
    external-reference:
      level: ignore
    # `opa fmt` runs by itself, in the version that we embed; regal brings an older one.
    opa-fmt:
      level: ignore
    line-length:
      # A message is one template string, which cannot be broken.
      max-line-length: 140
project:
  roots:
    - policies
    - docs/example/acme
