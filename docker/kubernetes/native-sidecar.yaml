# foster as a native sidecar (Kubernetes 1.29 or later): the kubelet starts it
# before the app and stops it after, so the app need neither wait nor ask.
apiVersion: v1
kind: Pod
metadata:
  name: foster-native-sidecar
spec:
  restartPolicy: Never
  terminationGracePeriodSeconds: 30
  securityContext:
    runAsUser: 1000
    runAsGroup: 1000
  volumes:
    - name: control
      emptyDir: {}
  initContainers:
    - name: runner
      image: my-tools
      restartPolicy: Always
      command: [foster, --pause, --timeout-stop, 10s,
                --termination-log, /dev/termination-log]
      env:
        - {name: FOSTER_CONTROL, value: /run/control/foster}
      volumeMounts:
        - {name: control, mountPath: /run/control}
      startupProbe:
        exec:
          command: [foster, ctl, ready]
        periodSeconds: 1
        failureThreshold: 60
  containers:
    - name: app
      image: my-app
      command: [foster, ctl, spawn, hello, --wait, --, echo, hello from the app]
      env:
        - {name: FOSTER_CONTROL, value: /run/control/foster}
      volumeMounts:
        - {name: control, mountPath: /run/control}
