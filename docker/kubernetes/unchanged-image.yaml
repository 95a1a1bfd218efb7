# foster as the init of an image that does not have it.
apiVersion: v1
kind: Pod
metadata:
  name: foster-unchanged-image
spec:
  terminationGracePeriodSeconds: 30
  securityContext:
    runAsNonRoot: true
    runAsUser: 1000
    seccompProfile: {type: RuntimeDefault}
  volumes:
    - name: foster
      emptyDir: {}
  initContainers:
    - name: copy-foster
      image: foster
      imagePullPolicy: IfNotPresent
      command: [/foster, --copy-to, /opt/foster/foster]
      volumeMounts:
        - {name: foster, mountPath: /opt/foster}
      securityContext:
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
  containers:
    - name: app
      image: my-unchanged-app
      imagePullPolicy: IfNotPresent
      # `command` replaces both the image's ENTRYPOINT and its CMD, so `args`
      # must repeat them.
      command: [/opt/foster/foster, --]
      args: [sh, -c, "echo up; sleep 86400"]
      env:
        - {name: FOSTER_STOP_WITHIN, value: 28s}
      volumeMounts:
        - {name: foster, mountPath: /opt/foster, readOnly: true}
      securityContext:
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
