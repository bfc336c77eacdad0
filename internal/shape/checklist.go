package shape

import (
	"slices"
	"strconv"
	"strings"

	"should-compact/session"
)

// notShown is the title of a task that only the tool's own record has.
const notShown = "(a task that the agent has not been shown)"

// asChecklist recognises a tool that keeps the agent's tasks. The list is in its input, or in its details.
func (r *Reader) asChecklist(u use) bool {
	const maxListed = 1 << 20
	isAboutTasks := u.isNamed("todo", "todos", "todowrite", "checklist", "tasklist")
	names := []string{"todos", "todolist", "plan"}
	if isAboutTasks || u.isNamed("plan") {
		names = append(names, "tasks", "items", "steps")
	}
	tasks, found := tasksIn(u.details, append(names, "tasks"))
	if !found {
		tasks, found = tasksIn(u.input, names)
	}
	if !found || len(tasks) == 0 && !isAboutTasks && !u.input.has(names...) {
		u.KeepsList = isAboutTasks || !strings.Contains(u.Tool, "__") && u.isNamed("task", "tasks") && !u.delegates()
		return false
	}
	if r.listed.Len() < maxListed {
		r.listed.WriteString(inputTexts(u.Call) + "\n" + u.Output + "\n")
	}
	for i, task := range tasks {
		if !strings.Contains(r.listed.String(), task.Title) {
			tasks[i].Title = notShown
		}
		if !strings.Contains(r.listed.String(), task.Description) {
			tasks[i].Description = ""
		}
	}
	u.Action, u.Tasks, u.AllTasks = session.Checklist, tasks, true
	return true
}

// tasksIn reads a list whose items each have a title and a state.
func tasksIn(o object, names []string) (tasks []session.Task, found bool) {
	items, found := o.list(names...)
	for i, item := range items {
		task := session.Task{
			ID: strconv.Itoa(i + 1), Title: item.text("content", "text", "title", "subject", "step", "name"),
			Description: item.text("description"), State: stateOf(item),
		}
		if task.Title == "" || !item.has("status", "state", "done", "completed") {
			return nil, false
		}
		if number, isNumber := item["id"].(float64); isNumber {
			task.ID = strconv.Itoa(int(number))
		}
		tasks = append(tasks, task)
	}
	return tasks, found
}

func stateOf(item object) session.TaskState {
	status := strings.ToLower(separators.Replace(item.text("status", "state")))
	closed := []string{"completed", "complete", "done", "closed", "cancelled", "canceled", "deleted", "abandoned"}
	switch {
	case item.isSet("done", "completed"), slices.Contains(closed, status):
		return session.Closed
	case status == "inprogress", status == "active", status == "doing":
		return session.Started
	}
	return session.Pending
}
