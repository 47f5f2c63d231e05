apiVersion: churnlab/v1
kind: Scenario
name: cron-churn
summary: Each Job of a CronJob gets a node, and consolidation moves the only web pod there and back.
karpenter: {version: v1.14.1}
cloud: {catalog: ec2, flavors: [m6i.large, m6i.xlarge]}
pods: {rules: [{of: CronJob/report, run: 3m}]}
setup:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: main}
    spec:
      template: {spec: {requirements: [{key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}]}}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec: {containers: [{name: main, image: pause, resources: {requests: {cpu: 1}}}]}
  - apiVersion: batch/v1
    kind: CronJob
    metadata: {name: report}
    spec:
      schedule: "*/10 * * * *"
      jobTemplate:
        spec:
          template:
            spec: {restartPolicy: Never, containers: [{name: main, image: pause, resources: {requests: {cpu: 2}}}]}
steps: [{wait: 28m}]
variants:
  - name: eager
    expect: {finding: {kind: recurring-churn, message: "under Deployment/default/web .* CronJob/default/report"}}
  - name: patient
    patch: {NodePool/main: {spec: {disruption: {consolidateAfter: 10m}}}}
    expect: {finding: {kind: recurring-churn, count: 0}, pods.succeeded: ">= 2"}
