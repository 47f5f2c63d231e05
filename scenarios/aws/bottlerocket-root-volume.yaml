apiVersion: churnlab/v1
kind: Scenario
name: bottlerocket-root-volume
summary: >
  Bottlerocket's small system disk is marked as the root volume. The provider takes it for the pods' disk, finds
  no room on any type, and launches nothing.
links:
  - https://github.com/aws/karpenter-provider-aws/issues/8535

karpenter: {version: v1.14.4}
cloud: {provider: aws, catalog: ec2, flavors: [m5.large], boot: 10s}
vars: {MEMORY: 1Gi}
setup: [parts/pool.yaml]
patch:
  EC2NodeClass/main:
    spec:
      amiSelectorTerms: [{alias: bottlerocket@latest}]
      # This reserve is the scenario's choice. It is more than the system disk holds.
      kubelet: {kubeReserved: {ephemeral-storage: 5Gi}}
      blockDeviceMappings:
        - {deviceName: /dev/xvda, rootVolume: "${IS_ROOT}", ebs: {volumeSize: 4Gi}}
        - {deviceName: /dev/xvdb, ebs: {volumeSize: 100Gi}}

steps:
  - apply: parts/web.yaml
  - wait: 1m

symptom: {nodeclaims.created: 0, pods.pending: 1}

variants:
  - name: reported
    vars: {IS_ROOT: true}
    expect: {symptom: present, finding: pod-unschedulable}
  - name: no-root-volume
    description: Leave `rootVolume` off the system disk.
    vars: {IS_ROOT: false}
    expect: {symptom: absent, pods.running: 1}
