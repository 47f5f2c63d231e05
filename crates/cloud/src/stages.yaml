# Each Stage waits for a mark that the lab sets, and has no delay of its own.
# A patch names the object's uid, so that a late one cannot land on a namesake.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: node-readiness
spec:
  resourceRef: {apiGroup: v1, kind: Node}
  selector:
    matchExpressions:
      - jq:
          key: >-
            .metadata.annotations["churnlab.io/ready"] as $mark
            | select($mark != null and [.status.conditions[]? | select(.type == "Ready") | .status] != [$mark])
            | $mark
          operator: Exists
  steps:
    - patch:
        subresource: status
        type: strategic
        template: |
          {{ $mark := index .metadata.annotations "churnlab.io/ready" }}
          metadata:
            uid: {{ Quote .metadata.uid }}
          status:
            phase: Running
            conditions:
            - type: Ready
              status: {{ Quote $mark }}
              reason: {{ if eq $mark "True" }}KubeletReady{{ else if eq $mark "False" }}KubeletNotReady{{ else }}NodeStatusUnknown{{ end }}
              lastHeartbeatTime: {{ Quote Now }}
              lastTransitionTime: {{ Quote Now }}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: pod-running
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchAnnotations:
      churnlab.io/phase: Running
    matchExpressions:
      - jq: {key: .status.phase, operator: In, values: [Pending, Running]}
      - jq:
          key: >-
            .metadata.annotations as $marks
            | .status.containerStatuses[0] as $first
            | select([
                .status.phase,
                any(.status.conditions[]?; .type == "Ready" and .status == "True"),
                $first.state.waiting != null,
                ($first.restartCount // 0 | tostring)
              ] != [
                "Running",
                ($marks["churnlab.io/containers"] // $marks["churnlab.io/unreachable"]) == null,
                $marks["churnlab.io/containers"] == "CrashLoopBackOff",
                $marks["churnlab.io/restarts"] // "0"
              ])
            | .metadata.uid
          operator: Exists
  steps:
    - patch:
        subresource: status
        type: strategic
        template: |
          {{ $now := Quote Now }}
          {{ $containers := or (index .metadata.annotations "churnlab.io/containers") "Ready" }}
          {{ $restarts := or (index .metadata.annotations "churnlab.io/restarts") "0" }}
          {{ $ready := "False" }}
          {{ if eq $containers "Ready" }}{{ $ready = "True" }}{{ end }}
          metadata:
            uid: {{ Quote .metadata.uid }}
          status:
            phase: Running
            {{ if eq .status.phase "Pending" }}
            startTime: {{ $now }}
            {{ end }}
            conditions:
            {{ if eq .status.phase "Pending" }}
            - {type: Initialized, status: "True", lastTransitionTime: {{ $now }}}
            {{ end }}
            - {type: ContainersReady, status: {{ Quote $ready }}, lastTransitionTime: {{ $now }}}
            {{ if index .metadata.annotations "churnlab.io/unreachable" }}{{ $ready = "False" }}{{ end }}
            - {type: Ready, status: {{ Quote $ready }}, lastTransitionTime: {{ $now }}}
            containerStatuses:
            {{ range $index, $container := .spec.containers }}
            - name: {{ Quote .name }}
              image: {{ Quote .image }}
              ready: {{ eq $containers "Ready" }}
              restartCount: {{ if eq $index 0 }}{{ $restarts }}{{ else }}0{{ end }}
              {{ if and (eq $index 0) (eq $containers "CrashLoopBackOff") }}
              started: false
              state: {waiting: {reason: CrashLoopBackOff}}
              {{ else }}
              started: true
              state: {running: {startedAt: {{ $now }}}}
              {{ end }}
            {{ end }}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: pod-ended
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
      - jq: {key: '.metadata.annotations["churnlab.io/phase"]', operator: In, values: [Succeeded, Failed]}
      - jq: {key: .status.phase, operator: In, values: [Pending, Running]}
  steps:
    - patch:
        subresource: status
        type: strategic
        template: |
          {{ $now := Quote Now }}
          {{ $phase := index .metadata.annotations "churnlab.io/phase" }}
          {{ $reason := or (index .metadata.annotations "churnlab.io/reason") "" }}
          {{ $cause := "PodFailed" }}
          {{ if eq $phase "Succeeded" }}{{ $cause = "PodCompleted" }}{{ end }}
          metadata:
            uid: {{ Quote .metadata.uid }}
          status:
            phase: {{ $phase }}
            {{ if $reason }}
            reason: {{ Quote $reason }}
            message: {{ Quote (index .metadata.annotations "churnlab.io/message") }}
            {{ end }}
            conditions:
            - {type: ContainersReady, status: "False", reason: {{ $cause }}, lastTransitionTime: {{ $now }}}
            - {type: Ready, status: "False", reason: {{ $cause }}, lastTransitionTime: {{ $now }}}
            {{ if eq $reason "Preempting" }}
            - {type: DisruptionTarget, status: "True", reason: TerminationByKubelet, lastTransitionTime: {{ $now }}}
            {{ end }}
            {{ with .status.containerStatuses }}
            containerStatuses:
            {{ range . }}
            - name: {{ Quote .name }}
              image: {{ Quote .image }}
              ready: false
              started: false
              restartCount: {{ or .restartCount 0 }}
              state:
                terminated:
                  exitCode: {{ if eq $phase "Succeeded" }}0{{ else }}1{{ end }}
                  reason: {{ if eq $phase "Succeeded" }}Completed{{ else }}Error{{ end }}
                  startedAt: {{ with .state.running }}{{ Quote .startedAt }}{{ else }}{{ $now }}{{ end }}
                  finishedAt: {{ $now }}
            {{ end }}
            {{ end }}
