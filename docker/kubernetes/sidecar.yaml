# foster as a sidecar that runs jobs for the app container. The pod shares one
# PID namespace, so foster is not PID 1 and touches only what it started.
# Both images hold foster, as docker/nginx/Dockerfile shows.
apiVersion: v1
kind: Pod
metadata:
  name: foster-sidecar
spec:
  shareProcessNamespace: true
  restartPolicy: Never
  terminationGracePeriodSeconds: 30
  volumes:
    - name: control
      emptyDir: {}
  containers:
    - name: runner
      image: my-tools
      imagePullPolicy: IfNotPresent
      command: [foster, --pause, --timeout-stop, 20s,
                --termination-log, /dev/termination-log]
      env:
        - {name: FOSTER_CONTROL, value: /run/control/foster}
      volumeMounts:
        - {name: control, mountPath: /run/control}
      readinessProbe:
        exec:
          command: [foster, ctl, ready]
      securityContext:
        runAsUser: 1000
        runAsGroup: 1000
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
    - name: app
      image: my-app
      imagePullPolicy: IfNotPresent
      # Stands for an app: it has one job run, works until it is told to stop,
      # and then stops the sidecar.
      command:
        - sh
        - -c
        - |
          trap 'foster ctl stop; exit' TERM
          foster ctl --retry 60s spawn hello --wait -- echo "hello from the app"
          sleep 86400 & wait
      env:
        - {name: FOSTER_CONTROL, value: /run/control/foster}
      volumeMounts:
        - {name: control, mountPath: /run/control}
      securityContext:
        runAsUser: 1000
        runAsGroup: 1000
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
