# Deletes forgotten test clusters every night. Build the image from khost's Containerfile.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: khost-janitor
  annotations: {eks.amazonaws.com/role-arn: "arn:aws:iam::111111111111:role/khost-janitor"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: khost}
data:
  khost.toml: |
    version = 1
    allowed-accounts = ["111111111111"]
    protect = ["tag:backup"]
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: khost-sweep}
spec:
  schedule: "17 2 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        spec:
          serviceAccountName: khost-janitor
          restartPolicy: Never
          securityContext: {runAsNonRoot: true, fsGroup: 65532, seccompProfile: {type: RuntimeDefault}}
          containers:
            - name: khost
              image: registry.example.com/khost:0.1.0
              args:
                - sweep
                - --config=/etc/khost/khost.toml
                - --plugin=aws
                - --all-regions
                - --match=e2e-*
                - --older-than=6h
                # Test clusters' volumes go too, but for those that the rules protect.
                - --delete-data
                - --timeout=45m
                - --yes
              env:
                - {name: AWS_REGION, value: eu-west-1}
                - {name: HOME, value: /scratch}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: config, mountPath: /etc/khost, readOnly: true}
                - {name: scratch, mountPath: /scratch}
          volumes:
            - {name: config, configMap: {name: khost}}
            - {name: scratch, emptyDir: {}}
