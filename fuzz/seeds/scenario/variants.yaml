apiVersion: churnlab/v1
kind: Scenario
name: a
cloud: {flavors: [{name: s, price: 1, capacity: {cpu: 2, memory: 4Gi}}]}
vars: {A: 1, B: x}
setup: [{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {a: "${A}", b: "$${B} ${C}"}}]
symptom: {nodes.wasted: ">= 3", memory.gap: "> 1Gi"}
expect: {nodes.live: "<= variants.a-x"}
variants: [{name: a, seed: 2}, {name: b, vars: {A: 2}, cloud: {boot: 1m}, omit: ConfigMap/c}]
matrix: {m: [{name: x}, {name: y, patch: {ConfigMap/c: {data: {a: null}}}}]}
cells: {"*-y": {expect: {symptom: absent}}}
