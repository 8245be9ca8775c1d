package manifest

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/doorman/doorman/internal/secrets"
)

func TestTiersOfResetsAndSchedules(t *testing.T) {
	for want, names := range map[Tier]string{
		Low: `migrate-status list_cron_jobs get_crontab list_trash get_last_reset preview_delete list_migrations validate_cron`,
		Medium: `reset_zoom clear_console clean_html clear_cache schedule_meeting create_cron_monitor parse_cron disable_cron_job
			create_migration terraform_plan`,
		High: `git_clean git_reset git_restore git_rebase docker_system_prune clear_logs snapshot_delete reset_branch empty_trash
			rollback_deployment reboot_instance migrate-dev apply_migration terraform_apply chmod write_query
			delete_cron_job schedule_task create_scheduled_job cron db_delete`,
		Critical: `migrate-reset migrate_fresh db_reset resetDatabase database_drop r2_bucket_delete redis_flushall terraform_destroy
			factory_reset add_cron_job createCronJob cron_add update_crontab create_cronjob schedule_command write_to_terminal`,
	} {
		for name := range strings.FieldsSeq(names) {
			if got := (Tool{Name: name}).Tier(); got != want {
				t.Errorf("%s is %s, want %s", name, got, want)
			}
		}
	}
	if got := parse(t, `[{"name":"schedule_task","inputSchema":{"properties":{"command":{}}}}]`).Tier(); got != Critical {
		t.Errorf("a schedule that takes a command is %s", got)
	}
}

func TestRedactNameKeepsNames(t *testing.T) {
	const names = `getStatusOfAnAsyncJob runAppTestsOnARealPhone ListK8sPodsV1Beta1 getV1ApiUsersId getEC2InstanceByID s3GetObjectV2
		token:create secrets:list api_key:rotate n8n_list_workflows sequentialthinking`
	for name := range strings.FieldsSeq(names) {
		if got := RedactName(name); got != name {
			t.Errorf("%s is shown as %s", name, got)
		}
	}
}

func TestRedactNameHidesSecrets(t *testing.T) {
	for _, pasted := range []string{"password:get-lost", "password=reset", "postgres://app:list@db/app"} {
		if got := RedactName(pasted); !strings.Contains(got, secrets.Mask) {
			t.Errorf("%s is shown as %s", pasted, got)
		}
	}
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	source := rand.New(rand.NewPCG(1, 1))
	for i := range 5000 {
		token := make([]byte, 16+i%25)
		for j := range token {
			token[j] = alphabet[source.IntN(len(alphabet))]
		}
		pasted := []string{"", "token:", "ghp_"}[i%3] + string(token)
		if got, want := RedactName(pasted), secrets.Redact(pasted); got != want {
			t.Errorf("%s is shown as %s, want %s", pasted, got, want)
		}
	}
}
