base: &base {a: no, b: 0644, c: [1.5, ~, "x"]}
merged:
  <<: *base
  text: |
    two
    lines
---
apiVersion: v1
items:
- kind: Pod
kind: List
