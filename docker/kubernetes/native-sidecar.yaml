# foster as a native sidecar (Kubernetes 1.29 or later): the kubelet starts it
# before the app and stops it after, so the app need neither wait nor ask.
# Both images have the README's lines, and the app's needs no shell.
apiVersion: v1
kind: Pod
metadata:
  name: foster-native-sidecar
spec:
  restartPolicy: Never
  # The app stops first and the runner after it, so their budgets add up.
  terminationGracePeriodSeconds: 30
  securityContext:
    # The two users meet in this group, which the volume and the FIFO get.
    fsGroup: 2000
    runAsNonRoot: true
    seccompProfile: {type: RuntimeDefault}
  volumes:
    - name: control
      emptyDir: {}
  initContainers:
    - name: runner
      image: my-tools
      imagePullPolicy: IfNotPresent
      restartPolicy: Always
      # `ctl run` needs spawn, and the probe's request must be allowed too.
      command: [foster, --pause, --control-mode, "0660",
                --control-allow, "spawn,ready"]
      env:
        - {name: FOSTER_CONTROL, value: /run/control/foster}
        - {name: FOSTER_STOP_WITHIN, value: 8s}
        - {name: FOSTER_TERMINATION_LOG, value: /dev/termination-log}
      volumeMounts:
        - {name: control, mountPath: /run/control}
      startupProbe:
        exec:
          command: [foster, ctl, ready]
        periodSeconds: 1
        timeoutSeconds: 5
        failureThreshold: 60
      securityContext:
        runAsUser: 1000
        runAsGroup: 1000
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
  containers:
    - name: app
      image: my-bare-app
      imagePullPolicy: IfNotPresent
      # Stands for an app that needs a tool which only the runner's image has.
      # The tool's output and status become the app's.
      args: [foster, ctl, run, --, echo, hello from the sidecar]
      env:
        # Not FOSTER_CONTROL, which the app's own foster would try to serve.
        - {name: FOSTER_CONNECT, value: /run/control/foster}
        - {name: FOSTER_STOP_WITHIN, value: 20s}
      volumeMounts:
        - {name: control, mountPath: /run/control}
      securityContext:
        runAsUser: 1001
        runAsGroup: 1001
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
