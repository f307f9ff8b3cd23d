package manifest

import "slices"

// twins finds parts that were parsed already. The two states of a plan share nearly all their text.
type twins map[string]*part

func twinsIn(files []*File) twins {
	known := twins{}
	for _, p := range partsOf(files) {
		if p.failure == nil && len(p.objects) > 0 {
			known[string(p.text)] = p
		}
	}
	return known
}

// fill gives a part the objects of its twin, if it has one, with its own place as their origin.
func (t twins) fill(p *part) bool {
	twin := t[string(p.text)]
	if twin == nil || twin.reading() != p.reading() {
		return false
	}
	p.slots, p.manifest, p.foreign, p.objects = twin.slots, twin.manifest, twin.foreign, slices.Clone(twin.objects)
	for i, o := range twin.objects {
		own := *o
		own.Origin.File, own.Origin.Locator = p.file.Name, locator{p, p.slots[i]}
		p.objects[i] = &own
	}
	return true
}

// reading is all beside its text that decides what a part holds.
type reading struct {
	shape                      shape
	list                       string
	inFolder, piped, inCluster bool
}

func (p *part) reading() reading {
	list := p.of.list.String("apiVersion") + " " + p.of.list.String("kind")
	return reading{p.shape, list, p.file.inFolder, p.file.piped, p.file.InCluster}
}
