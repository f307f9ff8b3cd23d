package object

// Copy returns a deep copy of unstructured content.
func Copy(value any) any { return MapScalars(value, func(scalar any) any { return scalar }) }

// MapScalars returns a deep copy in which each scalar is converted.
func MapScalars(value any, convert func(scalar any) any) any {
	switch typed := value.(type) {
	case Fields:
		return MapScalars(map[string]any(typed), convert)
	case map[string]any:
		copied := make(map[string]any, len(typed))
		for key, item := range typed {
			copied[key] = MapScalars(item, convert)
		}
		return copied
	case []any:
		copied := make([]any, len(typed))
		for i, item := range typed {
			copied[i] = MapScalars(item, convert)
		}
		return copied
	}
	return convert(value)
}
