rules:
  idiomatic:
    # A partial rule is quadratic as an index; an object comprehension is linear.
    prefer-set-or-object-rule:
      level: ignore
project:
  roots:
    - policies
