# Every night, warns the owners of forgotten test clusters, and deletes those that were warned three days ago.
# Build the image from the Containerfile in this folder, and put Slack's webhook in the Secret `slack`, as `url`.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: khost
  # It needs only to assume the role khost-janitor in each account.
  annotations: {eks.amazonaws.com/role-arn: "arn:aws:iam::111111111111:role/khost-scheduler"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: khost}
data:
  khost.toml: |
    version = 1
    allowed-accounts = ["111111111111", "222222222222", "333333333333"]
    protect = ["tag:backup"]
  # The accounts of each shard. One that moves to another shard is warned anew.
  shard-0: "111111111111,222222222222"
  shard-1: "333333333333"
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: khost}
spec:
  # A class that several nodes can mount, and that user 65532 can write to.
  storageClassName: efs
  accessModes: [ReadWriteMany]
  resources: {requests: {storage: 1Gi}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: khost-sweep}
spec:
  schedule: "17 2 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      completionMode: Indexed
      # As many as there are shards.
      completions: 2
      parallelism: 2
      # A shard that fails does not stop the others.
      backoffLimitPerIndex: 0
      template:
        spec:
          serviceAccountName: khost
          restartPolicy: Never
          securityContext: {runAsNonRoot: true, fsGroup: 65532, seccompProfile: {type: RuntimeDefault}}
          containers:
            - name: khost
              image: registry.example.com/khost-janitor:0.2.0
              command: [sh, -ec]
              # Test clusters' volumes go too, but for those that the rules protect.
              args:
                - |
                  accounts=$(cat "/etc/khost/shard-$JOB_COMPLETION_INDEX")
                  exec khost sweep --config /etc/khost/khost.toml --plugin aws --role khost-janitor \
                    --account "${accounts:?}" --all-regions --match 'e2e-*' --older-than 6h --delete-data \
                    --ledger "/var/lib/khost/ledger-$JOB_COMPLETION_INDEX.jsonl" --grace 3d --notify-command slack.py \
                    --timeout 45m --yes
              env:
                - {name: AWS_REGION, value: eu-west-1}
                - {name: HOME, value: /var/lib/khost}
                - {name: SLACK_WEBHOOK_URL, valueFrom: {secretKeyRef: {name: slack, key: url}}}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: config, mountPath: /etc/khost, readOnly: true}
                - {name: state, mountPath: /var/lib/khost}
          volumes:
            - {name: config, configMap: {name: khost}}
            - {name: state, persistentVolumeClaim: {claimName: khost}}
