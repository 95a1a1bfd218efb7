# foster as a sidecar that runs jobs for the app container. The pod shares one
# PID namespace, so foster is not PID 1 and touches only what it started.
# Both images have the README's lines, so `args` run under foster.
apiVersion: v1
kind: Pod
metadata:
  name: foster-sidecar
spec:
  shareProcessNamespace: true
  restartPolicy: Never
  # The app stops first and the runner after it, so their budgets add up.
  terminationGracePeriodSeconds: 30
  securityContext:
    runAsNonRoot: true
    runAsUser: 1000
    runAsGroup: 1000
    seccompProfile: {type: RuntimeDefault}
  volumes:
    - name: control
      emptyDir: {}
  containers:
    - name: runner
      image: my-tools
      imagePullPolicy: IfNotPresent
      # The kubelet sends TERM to both containers at once. The runner drops it,
      # and serves until the app stops it.
      command: [foster, --pause, --rewrite, "TERM:0"]
      env:
        - {name: FOSTER_CONTROL, value: /run/control/foster}
        - {name: FOSTER_STOP_WITHIN, value: 8s}
        - {name: FOSTER_TERMINATION_LOG, value: /dev/termination-log}
      volumeMounts:
        - {name: control, mountPath: /run/control}
      readinessProbe:
        exec:
          command: [foster, ctl, list]
        timeoutSeconds: 5
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
    - name: app
      image: my-app
      imagePullPolicy: IfNotPresent
      # Stands for an app that has one job run at its start and one at its stop.
      # However it exits, it stops the runner, or the pod would stay Running.
      args:
        - sh
        - -c
        - |
          trap 'foster ctl stop' EXIT
          trap 'foster ctl spawn bye --wait -- echo "goodbye from the app"; exit 0' TERM
          foster ctl --retry 60s spawn hello --wait -- echo "hello from the app"
          sleep 86400 & wait
      env:
        # Not FOSTER_CONTROL, which the app's own foster would try to serve.
        - {name: FOSTER_CONNECT, value: /run/control/foster}
        - {name: FOSTER_STOP_WITHIN, value: 20s}
      volumeMounts:
        - {name: control, mountPath: /run/control}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
