package input

import (
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/repo"
)

// generate returns the parameters of an ApplicationSet's list, git or matrix generator.
func (s *set) generate(generator object.Fields) (all []parameters, followed bool) {
	if len(generator) != 1 { // it has a selector too
		return nil, false
	}
	list, git, matrix := generator.Map("list"), generator.Map("git"), generator.Map("matrix")
	switch {
	case list["template"] != nil || git["template"] != nil || matrix["template"] != nil:
	case list != nil && list["elementsYaml"] == nil:
		for _, element := range list.Maps("elements") {
			all = append(all, s.parametersOf(element))
		}
		return all, true
	case git != nil:
		return s.fromGit(git)
	case len(matrix.Maps("generators")) == 2:
		return s.product(matrix.Maps("generators")[0], matrix.Maps("generators")[1])
	}
	return nil, false
}

// product combines two generators. The second may use the parameters of the first, which win.
func (s *set) product(first, second object.Fields) (all []parameters, followed bool) {
	outer, followed := s.generate(first)
	for _, given := range outer {
		generator, filled := s.fillIn(second, given)
		inner, generated := s.generate(generator)
		if !filled || !generated || len(all) > maxAppliers {
			return nil, false
		}
		for _, more := range inner {
			all = append(all, merged(more, given))
		}
	}
	return all, followed
}

func (s *set) fromGit(git object.Fields) (all []parameters, followed bool) {
	address := s.argoAddress(object.Fields{"repoURL": git["repoURL"], "targetRevision": git["revision"]}, "")
	address.paths = nil
	for _, entry := range slices.Concat(git.Maps("directories"), git.Maps("files")) {
		address.paths = append(address.paths, folderBeforeGlob(entry.String("path")))
	}
	found, out := s.reach(s.item, address)
	if found.tree == nil {
		return nil, false
	}
	s.gaps = append(s.gaps, out.gaps...)
	root := found.tracked()
	for _, folder := range gitFolders(root, git.Maps("directories")) {
		all = append(all, s.pathParameters(git, folder, ""))
	}
	for _, file := range s.gitFiles(root, git.Maps("files")) {
		entries, isReadable := entriesIn(file.text())
		if !isReadable || git["directories"] != nil {
			return nil, false
		}
		name := root.below(file)
		for _, entry := range entries {
			given := s.parametersOf(entry)
			maps.Copy(given, s.pathParameters(git, path.Dir(name), path.Base(name)))
			all = append(all, given)
		}
	}
	for _, given := range all {
		values, filled := s.fillIn(git.Map("values"), given)
		if !filled {
			return nil, false
		}
		if len(values) > 0 {
			maps.Copy(given, s.parametersOf(map[string]any{"values": map[string]any(values)}))
		}
	}
	return all, true
}

// folderBeforeGlob returns the steps of a pattern that come before the first wildcard.
func folderBeforeGlob(pattern string) string {
	if at := strings.IndexAny(pattern, "*?[{"); at >= 0 {
		return path.Dir(pattern[:at] + "x")
	}
	return pattern
}

// below returns the path from a folder to a place in it.
func (p place) below(inner place) string { return strings.TrimPrefix(inner.path, p.path+"/") }

// isChosen reports whether an entry matches a name, and none that excludes does.
func isChosen(entries []object.Fields, matches func(pattern string) bool) (chosen bool) {
	for _, entry := range entries {
		if matches(entry.String("path")) {
			if chosen = true; entry.Bool("exclude") {
				return false
			}
		}
	}
	return chosen
}

// gitFolders returns the folders that a generator's directories match. Argo CD leaves hidden ones out.
func gitFolders(root place, entries []object.Fields) (folders []string) {
	for _, entry := range entries {
		names, _ := fs.Glob(root.files, repo.Under(root.path, entry.String("path"))) // a bad pattern matches nothing
		for _, name := range names {
			folder := root.below(root.at(name))
			matches := func(pattern string) bool { is, _ := path.Match(pattern, folder); return is }
			if root.at(name).isFolder() && !strings.Contains("/"+folder, "/.") && isChosen(entries, matches) {
				folders = append(folders, folder)
			}
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// gitFiles returns the files that a generator's files match. By default Argo CD lets * stand for slashes too.
func (s *state) gitFiles(root place, entries []object.Fields) (chosen []place) {
	for _, entry := range entries {
		files, _ := s.filesBelow(root.under(folderBeforeGlob(entry.String("path"))), everyFolder)
		for _, file := range files {
			matches := func(pattern string) bool { return argoMatches(path.Clean(pattern), root.below(file)) }
			if isChosen(entries, matches) {
				chosen = append(chosen, file)
			}
		}
	}
	slices.SortFunc(chosen, func(a, b place) int { return strings.Compare(a.path, b.path) })
	return slices.Compact(chosen)
}

// entriesIn reads a file of parameters, which holds one mapping or a list of them.
func entriesIn(text []byte) (entries []map[string]any, isReadable bool) {
	var one map[string]any
	if yaml.Unmarshal(text, &one) == nil {
		return []map[string]any{one}, true
	}
	return entries, yaml.Unmarshal(text, &entries) == nil
}

var notInName = regexp.MustCompile(`[^-a-z0-9.]`)

func normalized(name string) string {
	return strings.Trim(notInName.ReplaceAllString(strings.ToLower(name), "-"), "-.")
}

// pathParameters describe a folder, and a file in it if that is not "".
func (s *set) pathParameters(git object.Fields, folder, file string) parameters {
	about := map[string]any{"basename": path.Base(folder), "basenameNormalized": normalized(path.Base(folder))}
	if file != "" {
		about["filename"], about["filenameNormalized"] = file, normalized(file)
	}
	prefix, steps := git.String("pathParamPrefix"), strings.Split(folder, "/")
	if s.usesGo {
		about["path"], about["segments"] = folder, steps
		if prefix != "" {
			return parameters{prefix: map[string]any{"path": about}}
		}
		return parameters{"path": about}
	}
	name := strings.TrimPrefix(prefix+".path", ".")
	given := parameters{name: folder}
	flatten(given, name, about)
	for i, step := range steps {
		given[name+"["+strconv.Itoa(i)+"]"] = step
	}
	return given
}
