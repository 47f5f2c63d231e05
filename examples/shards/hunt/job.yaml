# One list, so that the Job and the Pod can share what is marked with an anchor.
apiVersion: v1
kind: List
items:
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: churnlab}
    spec:
      completionMode: Indexed
      completions: 4 # The number of shards.
      backoffLimitPerIndex: 2
      podFailurePolicy:
        rules:
          # A pod that was evicted, preempted or lost with its node uses up no retry.
          - action: Ignore
            onPodConditions: [{type: DisruptionTarget, status: "True"}]
          # 1 is a finding and 2 is bad input, so a retry would end the same way. The other shards go on.
          - action: FailIndex
            onExitCodes: {operator: In, values: [1, 2]}
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext: &pod-security
            runAsNonRoot: true
            fsGroup: 65532 # The image's group.
            fsGroupChangePolicy: OnRootMismatch
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: shard
              image: churnlab
              args: [hunt, --seed=1, --for=1h]
              # Kubernetes counts from 0, and churnlab from 1. With nothing to resume, --resume starts anew.
              command:
                - sh
                - -c
                - |
                  shard=$((JOB_COMPLETION_INDEX + 1))
                  exec churnlab "$@" --shard "$shard/$SHARDS" --out "/results/$shard" --jobs "$CORES" --resume
                - sh
              env:
                - {name: SHARDS, value: "set by kustomization.yaml"}
                - {name: CORES, valueFrom: {resourceFieldRef: {resource: requests.cpu}}}
              # A shard runs one cluster for each core. Raise the memory with the cores.
              resources:
                requests: {cpu: 1, memory: &memory 2Gi}
                limits: {memory: *memory}
              securityContext: &container-security
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              volumeMounts:
                - &results-mount {name: results, mountPath: /results}
                - {name: tmp, mountPath: /tmp}
          volumes:
            - &results {name: results, persistentVolumeClaim: {claimName: churnlab-results}}
            - {name: tmp, emptyDir: {}}

  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: churnlab-results}
    spec:
      accessModes: [ReadWriteMany]
      resources: {requests: {storage: 20Gi}}

  # `kubectl cp` needs a pod that still runs.
  - apiVersion: v1
    kind: Pod
    metadata: {name: churnlab-results}
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 1
      securityContext: *pod-security
      containers:
        - name: idle
          image: churnlab
          command: [sleep, infinity]
          resources: {requests: {cpu: 10m, memory: 32Mi}}
          securityContext: *container-security
          volumeMounts: [*results-mount]
      volumes: [*results]
