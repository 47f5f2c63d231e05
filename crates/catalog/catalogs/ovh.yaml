apiVersion: churnlab/v1
kind: Catalog
summary: OVHcloud Managed Kubernetes. Prices in EUR per hour before VAT, first half of 2026.
currency: EUR

# The memory of c3-4 and b3-8 was read from real nodes. For the rest, N GB as sold is
# estimated at floor(982.9 N - 112) Mi. Disks are as sold.
defaults: {reserve: ovh, estimated: true}

flavors:
  - {name: d2-4, price: 0.0206, nominal: {vcpu: 2, memoryGB: 4}, capacity: {cpu: 2, memory: 3819Mi, ephemeral-storage: 50G}}
  - {name: d2-8, price: 0.0372, nominal: {vcpu: 4, memoryGB: 8}, capacity: {cpu: 4, memory: 7751Mi, ephemeral-storage: 50G}}
  - {name: b2-7, price: 0.0709, nominal: {vcpu: 2, memoryGB: 7}, capacity: {cpu: 2, memory: 6768Mi, ephemeral-storage: 50G}}
  - {name: b2-15, price: 0.1342, nominal: {vcpu: 4, memoryGB: 15}, capacity: {cpu: 4, memory: 14631Mi, ephemeral-storage: 100G}}
  - {name: b2-30, price: 0.2715, nominal: {vcpu: 8, memoryGB: 30}, capacity: {cpu: 8, memory: 29375Mi, ephemeral-storage: 200G}}
  - {name: b2-60, price: 0.5260, nominal: {vcpu: 16, memoryGB: 60}, capacity: {cpu: 16, memory: 58862Mi, ephemeral-storage: 400G}}
  - {name: b2-120, price: 1.0330, nominal: {vcpu: 32, memoryGB: 120}, capacity: {cpu: 32, memory: 117836Mi, ephemeral-storage: 400G}}
  - {name: b3-8, price: 0.0512, nominal: {vcpu: 2, memoryGB: 8}, capacity: {cpu: 2, memory: 7938364Ki, ephemeral-storage: 50G}, estimated: false}
  - {name: b3-16, price: 0.1023, nominal: {vcpu: 4, memoryGB: 16}, capacity: {cpu: 4, memory: 15614Mi, ephemeral-storage: 100G}}
  - {name: b3-32, price: 0.2046, nominal: {vcpu: 8, memoryGB: 32}, capacity: {cpu: 8, memory: 31340Mi, ephemeral-storage: 200G}}
  - {name: b3-64, price: 0.4092, nominal: {vcpu: 16, memoryGB: 64}, capacity: {cpu: 16, memory: 62793Mi, ephemeral-storage: 400G}}
  - {name: b3-128, price: 0.8190, nominal: {vcpu: 32, memoryGB: 128}, capacity: {cpu: 32, memory: 125699Mi, ephemeral-storage: 400G}}
  - {name: b3-256, price: 1.6370, nominal: {vcpu: 64, memoryGB: 256}, capacity: {cpu: 64, memory: 251510Mi, ephemeral-storage: 400G}}
  - {name: b3-512, price: 3.2740, nominal: {vcpu: 128, memoryGB: 512}, capacity: {cpu: 128, memory: 503132Mi, ephemeral-storage: 400G}}
  - {name: b3-640, price: 4.0920, nominal: {vcpu: 160, memoryGB: 640}, capacity: {cpu: 160, memory: 628944Mi, ephemeral-storage: 400G}}
  - {name: c2-7, price: 0.1018, nominal: {vcpu: 2, memoryGB: 7}, capacity: {cpu: 2, memory: 6768Mi, ephemeral-storage: 50G}}
  - {name: c2-15, price: 0.1976, nominal: {vcpu: 4, memoryGB: 15}, capacity: {cpu: 4, memory: 14631Mi, ephemeral-storage: 100G}}
  - {name: c2-30, price: 0.3984, nominal: {vcpu: 8, memoryGB: 30}, capacity: {cpu: 8, memory: 29375Mi, ephemeral-storage: 200G}}
  - {name: c2-60, price: 0.7790, nominal: {vcpu: 16, memoryGB: 60}, capacity: {cpu: 16, memory: 58862Mi, ephemeral-storage: 400G}}
  - {name: c2-120, price: 1.5400, nominal: {vcpu: 32, memoryGB: 120}, capacity: {cpu: 32, memory: 117836Mi, ephemeral-storage: 400G}}
  - {name: c3-4, price: 0.0457, nominal: {vcpu: 2, memoryGB: 4}, capacity: {cpu: 2, memory: 3815Mi, ephemeral-storage: 50G}, estimated: false}
  - {name: c3-8, price: 0.0913, nominal: {vcpu: 4, memoryGB: 8}, capacity: {cpu: 4, memory: 7751Mi, ephemeral-storage: 100G}}
  - {name: c3-16, price: 0.1825, nominal: {vcpu: 8, memoryGB: 16}, capacity: {cpu: 8, memory: 15614Mi, ephemeral-storage: 200G}}
  - {name: c3-32, price: 0.3650, nominal: {vcpu: 16, memoryGB: 32}, capacity: {cpu: 16, memory: 31340Mi, ephemeral-storage: 400G}}
  - {name: c3-64, price: 0.7301, nominal: {vcpu: 32, memoryGB: 64}, capacity: {cpu: 32, memory: 62793Mi, ephemeral-storage: 400G}}
  - {name: c3-128, price: 1.4610, nominal: {vcpu: 64, memoryGB: 128}, capacity: {cpu: 64, memory: 125699Mi, ephemeral-storage: 400G}}
  - {name: c3-256, price: 2.9210, nominal: {vcpu: 128, memoryGB: 256}, capacity: {cpu: 128, memory: 251510Mi, ephemeral-storage: 400G}}
  - {name: c3-320, price: 3.6510, nominal: {vcpu: 160, memoryGB: 320}, capacity: {cpu: 160, memory: 314416Mi, ephemeral-storage: 400G}}
  - {name: r2-15, price: 0.1018, nominal: {vcpu: 2, memoryGB: 15}, capacity: {cpu: 2, memory: 14631Mi, ephemeral-storage: 50G}}
  - {name: r2-30, price: 0.1176, nominal: {vcpu: 2, memoryGB: 30}, capacity: {cpu: 2, memory: 29375Mi, ephemeral-storage: 50G}}
  - {name: r2-60, price: 0.2288, nominal: {vcpu: 4, memoryGB: 60}, capacity: {cpu: 4, memory: 58862Mi, ephemeral-storage: 100G}}
  - {name: r2-120, price: 0.4610, nominal: {vcpu: 8, memoryGB: 120}, capacity: {cpu: 8, memory: 117836Mi, ephemeral-storage: 200G}}
  - {name: r2-240, price: 0.9060, nominal: {vcpu: 16, memoryGB: 240}, capacity: {cpu: 16, memory: 235784Mi, ephemeral-storage: 400G}}
  - {name: r3-16, price: 0.0663, nominal: {vcpu: 2, memoryGB: 16}, capacity: {cpu: 2, memory: 15614Mi, ephemeral-storage: 50G}}
  - {name: r3-32, price: 0.1324, nominal: {vcpu: 4, memoryGB: 32}, capacity: {cpu: 4, memory: 31340Mi, ephemeral-storage: 100G}}
  - {name: r3-64, price: 0.2648, nominal: {vcpu: 8, memoryGB: 64}, capacity: {cpu: 8, memory: 62793Mi, ephemeral-storage: 200G}}
  - {name: r3-128, price: 0.5300, nominal: {vcpu: 16, memoryGB: 128}, capacity: {cpu: 16, memory: 125699Mi, ephemeral-storage: 400G}}
  - {name: r3-256, price: 0.96, nominal: {vcpu: 32, memoryGB: 256}, capacity: {cpu: 32, memory: 251510Mi, ephemeral-storage: 400G}}
  - {name: r3-512, price: 1.93, nominal: {vcpu: 64, memoryGB: 512}, capacity: {cpu: 64, memory: 503132Mi, ephemeral-storage: 400G}}
  - {name: r3-1024, price: 3.85, nominal: {vcpu: 128, memoryGB: 1024}, capacity: {cpu: 128, memory: 1006377Mi, ephemeral-storage: 400G}}
  - {name: t1-le-45, price: 0.70, nominal: {vcpu: 8, memoryGB: 45}, capacity: {cpu: 8, memory: 44118Mi, ephemeral-storage: 300G, nvidia.com/gpu: 1}}
  - {name: t1-le-90, price: 1.40, nominal: {vcpu: 16, memoryGB: 90}, capacity: {cpu: 16, memory: 88349Mi, ephemeral-storage: 400G, nvidia.com/gpu: 2}}
  - {name: t1-le-180, price: 2.80, nominal: {vcpu: 32, memoryGB: 180}, capacity: {cpu: 32, memory: 176810Mi, ephemeral-storage: 400G, nvidia.com/gpu: 4}}
  - {name: t2-le-45, price: 0.80, nominal: {vcpu: 15, memoryGB: 45}, capacity: {cpu: 15, memory: 44118Mi, ephemeral-storage: 300G, nvidia.com/gpu: 1}}
  - {name: t2-le-90, price: 1.60, nominal: {vcpu: 30, memoryGB: 90}, capacity: {cpu: 30, memory: 88349Mi, ephemeral-storage: 500G, nvidia.com/gpu: 2}}
  - {name: t2-le-180, price: 3.20, nominal: {vcpu: 60, memoryGB: 180}, capacity: {cpu: 60, memory: 176810Mi, ephemeral-storage: 500G, nvidia.com/gpu: 4}}
  - {name: a10-45, price: 0.76, nominal: {vcpu: 30, memoryGB: 45}, capacity: {cpu: 30, memory: 44118Mi, ephemeral-storage: 400G, nvidia.com/gpu: 1}}
  - {name: a10-90, price: 1.52, nominal: {vcpu: 60, memoryGB: 90}, capacity: {cpu: 60, memory: 88349Mi, ephemeral-storage: 400G, nvidia.com/gpu: 2}}
  - {name: a10-180, price: 3.04, nominal: {vcpu: 120, memoryGB: 180}, capacity: {cpu: 120, memory: 176810Mi, ephemeral-storage: 400G, nvidia.com/gpu: 4}}
  - {name: l4-90, price: 0.75, nominal: {vcpu: 22, memoryGB: 90}, capacity: {cpu: 22, memory: 88349Mi, ephemeral-storage: 400G, nvidia.com/gpu: 1}}
  - {name: l4-180, price: 1.50, nominal: {vcpu: 45, memoryGB: 180}, capacity: {cpu: 45, memory: 176810Mi, ephemeral-storage: 400G, nvidia.com/gpu: 2}}
  - {name: l4-360, price: 3.00, nominal: {vcpu: 90, memoryGB: 360}, capacity: {cpu: 90, memory: 353732Mi, ephemeral-storage: 400G, nvidia.com/gpu: 4}}
  - {name: l40s-90, price: 1.40, nominal: {vcpu: 15, memoryGB: 90}, capacity: {cpu: 15, memory: 88349Mi, ephemeral-storage: 400G, nvidia.com/gpu: 1}}
  - {name: l40s-180, price: 2.80, nominal: {vcpu: 30, memoryGB: 180}, capacity: {cpu: 30, memory: 176810Mi, ephemeral-storage: 400G, nvidia.com/gpu: 2}}
  - {name: l40s-360, price: 5.60, nominal: {vcpu: 60, memoryGB: 360}, capacity: {cpu: 60, memory: 353732Mi, ephemeral-storage: 400G, nvidia.com/gpu: 4}}
