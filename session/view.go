package session

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"aner-kernel/internal/lang"
	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/script"
	"aner-kernel/internal/render"
	"aner-kernel/internal/report"
	"aner-kernel/internal/stdlib/host"
)

// maxWhoRows bounds the table of %who.
const maxWhoRows = 500

func (s *Session) whoView(ctx context.Context) render.View {
	table := render.Table{Columns: []render.Column{
		{Name: "name"}, {Name: "type"}, {Name: "shape"}, {Name: "dtype"}, {Name: "device"},
		{Name: "bytes", Numeric: true}, {Name: "value"},
	}}
	bindings := s.machine.Bindings()
	for _, b := range bindings[:min(len(bindings), maxWhoRows)] {
		v, typ := host.Summarise(s.call(ctx), b.Value), b.Type.Name
		if b.IsStruct {
			typ, v.Value = "struct", strings.Join(b.Type.Last().Fields(), ", ")
		} else if b.Type.Kind() == builtin.AnyKind {
			typ = b.Value.Type().Name
		}
		table.Rows = append(table.Rows, []string{b.Name, typ, v.Shape, v.DType, v.Device, v.Bytes, v.Value})
	}
	switch count := len(bindings); {
	case count == 0:
		return render.View{render.Note("There are no bindings.")}
	case count > maxWhoRows:
		return render.View{table, render.Note("… and " + render.Count(count-maxWhoRows, "more binding"))}
	}
	return render.View{table}
}

func profileView(timings []report.Timing, wall time.Duration) render.View {
	if len(timings) == 0 {
		return render.View{render.Note("No tensor operation ran in the cell's " + render.Duration(wall) + ".")}
	}
	var total time.Duration
	for _, timing := range timings {
		total += timing.Elapsed
	}
	table := render.Table{Columns: []render.Column{
		{Name: "operation"}, {Name: "device"}, {Name: "time", Numeric: true}, {Name: "share", Numeric: true},
		{Name: "calls", Numeric: true}, {Name: "per call", Numeric: true},
	}}
	for _, t := range timings {
		share := float64(t.Elapsed) / float64(max(total, 1))
		table.Rows = append(table.Rows, []string{
			t.Operation, t.Device, render.Duration(t.Elapsed), render.Percent(share),
			render.Integer(t.Calls), render.Duration(t.Elapsed / time.Duration(max(t.Calls, 1))),
		})
		table.Shade = append(table.Shade, []float64{3: share})
	}
	detail := fmt.Sprintf("%s in tensor operations, of %s in all", render.Duration(total), render.Duration(wall))
	return render.View{render.Title{Text: "Profile", Detail: detail}, table}
}

// help describes a name or an expression, or everything if the name is empty.
func (s *Session) help(name string) (render.View, error) {
	if name == "" {
		return s.overview(), nil
	}
	if i := slices.IndexFunc(script.Commands, func(c lang.Completion) bool { return c.Text == name }); i >= 0 {
		return render.View{render.Code(name), render.Paragraph(script.Commands[i].Detail)}, nil
	}
	description, err := s.machine.Help(name)
	if err == nil {
		return s.descriptionView(description), nil
	}
	if owners := s.qualifiedNames(name); len(owners) > 0 {
		message := fmt.Sprintf("there is nothing named %s; did you mean %s?", name, strings.Join(owners, " or "))
		err = &lang.Error{Kind: lang.NameError, Message: message}
	}
	return nil, err
}

// qualifiedNames finds the functions and methods that have a bare name.
func (s *Session) qualifiedNames(name string) []string {
	var found []string
	for _, module := range append([]string{""}, s.library.ModuleNames()...) {
		for _, signature := range s.library.Module(module).Signatures {
			if signature.Name == name && signature.Owner != "" {
				found = append(found, signature.QualifiedName())
			}
		}
	}
	return slices.Compact(found)
}

func (s *Session) overview() render.View {
	var modules, commands render.Fields
	for _, name := range s.library.ModuleNames() {
		if help := s.library.Module(name).Help; help != "" {
			modules = append(modules, render.Field{Name: "aner." + name, Value: help})
		}
	}
	for _, command := range script.Commands {
		commands = append(commands, render.Field{Name: command.Text, Value: command.Detail})
	}
	const question = "Describes a name or an expression, as in nn?, nn.matmul?, Tensor? or nn.zeros(2, 2)?."
	commands = append(commands, render.Field{Name: "name?", Value: question})
	return render.View{
		render.Title{Text: "Modules"}, modules,
		render.Title{Text: "Functions"}, render.Paragraph(strings.Join(s.library.Module("").Names(), ", ")),
		render.Title{Text: "Commands"}, commands,
	}
}

func (s *Session) descriptionView(d lang.Description) render.View {
	view := render.View{render.Code(strings.Join(d.Signatures, "\n"))}
	for paragraph := range strings.SplitSeq(d.Help, "\n") {
		if paragraph != "" {
			view = append(view, render.Paragraph(paragraph))
		}
	}
	if d.Binding != nil && d.Binding.Value.Type() != nil {
		v := host.Summarise(s.call(context.Background()), d.Binding.Value)
		fields := render.Fields{
			{Name: "shape", Value: v.Shape}, {Name: "dtype", Value: v.DType}, {Name: "device", Value: v.Device},
			{Name: "bytes", Value: v.Bytes}, {Name: "value", Value: v.Value},
		}
		if fields = slices.DeleteFunc(fields, func(f render.Field) bool { return f.Value == "" }); len(fields) > 0 {
			view = append(view, fields)
		}
	}
	if d.Example != "" {
		view = append(view, render.Title{Text: "Example"}, render.Code(d.Example))
	}
	return view
}
