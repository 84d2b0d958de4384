package runner

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/npusmoke/npusmoke/reports"
	"github.com/npusmoke/npusmoke/reports/history"
	"github.com/npusmoke/npusmoke/reports/runfolder"
	"github.com/npusmoke/npusmoke/reports/secrets"
	"github.com/npusmoke/npusmoke/reports/text"
	"github.com/npusmoke/npusmoke/runner/accepted"
	"github.com/npusmoke/npusmoke/runner/masking"
	"github.com/npusmoke/npusmoke/runner/plan"
	"github.com/npusmoke/npusmoke/runner/sites/local"
	"github.com/npusmoke/npusmoke/runner/sites/rayjobs"
	"github.com/npusmoke/npusmoke/suites"
)

// DryRun shows what Run would do, and returns an exit code. It starts no suite, sources no file, leases no device and writes nothing.
func DryRun(ctx context.Context, options Options, out io.Writer) (int, error) {
	var shown strings.Builder
	for _, note := range options.Notes {
		fmt.Fprintln(&shown, "note:", text.Line(note))
	}
	code, err := describePlan(ctx, options, &shown)
	fmt.Fprint(out, masking.New(os.Environ(), options.Catalog, options.Catalog.Suites).Text(shown.String()))
	return code, err
}

func describePlan(ctx context.Context, options Options, out *strings.Builder) (int, error) {
	if err := options.checkCluster(); err != nil {
		return reports.ExitUsage, err
	}
	chosen, err := selectSuites(&options)
	if err != nil {
		return reports.ExitUsage, err
	}
	if _, err := accepted.Read(accepted.PathOf(options.Catalog)); err != nil {
		return reports.ExitUsage, err
	}
	asked, err := options.request(os.Environ())
	if err != nil {
		return reports.ExitUsage, err
	}
	if len(chosen.suites) == 0 {
		fmt.Fprintln(out, text.Line(chosen.idle.Reason))
		return chosen.idle.ExitCode, nil
	}

	if options.Cluster.URL != "" {
		printJobs(ctx, out, &options, asked, chosen.suites)
		return reports.ExitPassed, nil
	}

	hardware, count, doubt := local.Preview(ctx, options.Catalog, asked)
	room := plan.Room{Devices: count, Jobs: options.Jobs}
	past := history.Around(cmp.Or(options.LogDir, os.Getenv("LOG_DIR"), filepath.Join(runfolder.DefaultRoot, "next")))
	past.For(&reports.Result{Run: reports.Run{Catalog: options.Catalog.Origin}})
	var tasks []*task
	for index := range chosen.suites {
		suite := &chosen.suites[index]
		tasks = append(tasks, newTask(suite, &options, room, past.Duration(suite.Name, hardware)))
	}

	fmt.Fprintf(out, "Plan for %s on %s, with %s and %d at a time. Nothing is started.\n",
		text.Line(options.Catalog.Origin), asked.Backend.Name, text.Counted(count, "device"), options.Jobs)
	if cluster := options.Cluster; cluster.Nodes > 0 {
		fmt.Fprintf(out, "Each of %d nodes declares that many to Ray. The one at %s is the head: it waits up to %s for the others, and runs the suites.\n",
			cluster.Nodes, text.Line(cluster.MasterAddr), cluster.JoinTimeout)
	}
	if doubt != nil {
		fmt.Fprintln(out, "On this host the run would be blocked:", text.Line(doubt.Error()))
	}
	printPlan(out, tasks, room)
	printBlockedByServices(out, &options, tasks, count)
	for _, sick := range hardware.PassedOver {
		if !options.Catalog.Validating {
			printBlockedBy(out, sick, chosen.suites, asked.Count, count)
		}
	}
	for _, planned := range chosen.planned {
		if planned.Skip != "" && planned.Skip != notSelected {
			fmt.Fprintf(out, "Skipped: %d %s (%s)\n", planned.ID, text.Line(planned.Name), text.Line(planned.Skip))
		}
	}
	return reports.ExitPassed, nil
}

func printPlan(out *strings.Builder, tasks []*task, room plan.Room) {
	plan := planTasks(tasks, room)
	rows := [][]string{{"START", "TAKES", "ID", "NAME", "DEVICES", "TIMEOUT", "COMMAND"}}
	guessed := false
	for _, start := range plan.Starts {
		next := tasks[start.Item]
		takes := next.item.Duration.Round(time.Second).String()
		devices := fmt.Sprint(next.item.Takes.Devices)
		if next.suite.Estimate == 0 && next.item.Duration == unknownDuration {
			takes = "?"
			guessed = true
		}
		if next.suite.Devices > room.Devices {
			devices = fmt.Sprintf("%d (too many: blocked)", next.suite.Devices)
		} else if next.suite.Nodes > 1 {
			devices += fmt.Sprintf(" (on each of %d nodes)", next.suite.Nodes)
		} else if next.suite.Exclusive {
			devices += " (alone)"
		}
		suite := next.suite
		if suite.IsService() {
			devices += " (service)"
		}
		if len(suite.After) > 0 {
			devices += " (after " + text.List(suite.After) + ")"
		}
		at := start.At.Round(time.Second).String()
		rows = append(rows, []string{at, takes, fmt.Sprint(suite.ID), suite.Name, devices, suite.Timeout.String(), shownCommand(suite)})
	}
	out.WriteString("\n")
	text.WriteColumns(out, "", rows)
	fmt.Fprintf(out, "\nExpected to end after %s.\n", plan.End.Round(time.Second))
	if guessed {
		fmt.Fprintf(out, "A suite without an estimate or a history (?) counts as %s.\n", unknownDuration)
	}
}

// printBlockedByServices names the suites that do not fit beside their services on a host with that many devices.
func printBlockedByServices(out *strings.Builder, options *Options, tasks []*task, count int) {
	if options.Cluster.Nodes > 1 {
		return
	}
	link(tasks)
	devicesOf := func(suite *suites.Suite) (devices, limit int) { return suite.DevicesOutOf(count), count }
	for _, next := range tasks {
		if err := fitsBeside(next, next.liveServices(), devicesOf); err != nil {
			fmt.Fprintln(out, text.Line(fmt.Sprintf("Suite %s would be blocked: it %v", next.suite.Name, err)))
		}
	}
}

// printBlockedBy names the suites that cannot do without a sick device.
func printBlockedBy(out *strings.Builder, sick reports.PassedOver, chosen []suites.Suite, asked, count int) {
	var names []string
	for _, suite := range chosen {
		takesAll := suite.Devices == suites.AllDevices
		if takesAll && asked == 0 || suite.FromZero && (sick.ID < suite.Devices || takesAll && sick.ID < count) {
			names = append(names, suite.Name)
		}
	}
	blocked := text.Prefixed(" It would block: ", strings.Join(text.FirstLines(names, 5), ", "))
	fmt.Fprintln(out, text.Line(fmt.Sprintf("Device %d cannot be used (%s).%s", sick.ID, sick.Why, blocked)))
}

// printJobs asks the cluster for its nodes, and shows what each suite would reserve there.
func printJobs(ctx context.Context, out *strings.Builder, options *Options, asked local.Request, chosen []suites.Suite) {
	c, err := rayjobs.Connect(ctx, options.remoteConfig("", asked))
	if err == nil {
		defer c.Close()
		err = c.Undeclared()
	}
	if err != nil {
		fmt.Fprintln(out, "The run would be blocked:", text.Line(err.Error()))
		return
	}
	sites := []*rayjobs.Site{c.Site(nil)}
	where := "one node"
	fmt.Fprintf(out, "Plan for %s on %s, %d at a time. Nothing is started.\n", text.Line(options.Catalog.Origin), c, options.Jobs)
	if options.Cluster.EachNode {
		nodes, _ := c.TestedNodes()
		sites = nil
		where = fmt.Sprintf("each of %d nodes", len(nodes))
		for _, node := range nodes {
			sites = append(sites, c.Site(&node))
		}
	}
	rows := [][]string{{"ID", "NAME", "RESERVES", "TIMEOUT", "COMMAND"}}
	for _, suite := range chosen {
		most := 0
		verdict := ""
		for _, place := range sites {
			most = max(most, place.Needs(&suite))
			if place.Admit(&suite) != nil {
				verdict = " (too many: blocked)"
			}
		}
		reserves := fmt.Sprintf("%d on %s%s", most, where, verdict)
		if suite.Nodes > 1 {
			reserves = fmt.Sprintf("%d on each of %d nodes%s", most, suite.Nodes, verdict)
		}
		rows = append(rows, []string{fmt.Sprint(suite.ID), suite.Name, reserves, suite.Timeout.String(), shownCommand(&suite)})
	}
	out.WriteString("\n")
	text.WriteColumns(out, "", rows)
}

// shownCommand is masked before a table can cut it in the middle of a secret.
func shownCommand(suite *suites.Suite) string {
	return secrets.New(masking.InSuite(suite)...).Text(commandLine(suite))
}
