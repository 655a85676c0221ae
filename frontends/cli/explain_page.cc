#include "frontends/cli/explain_page.h"

#include <algorithm>
#include <format>
#include <set>

namespace tenon::cli {
namespace {

constexpr std::string_view kHead = R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; font: 15px/1.45 system-ui, sans-serif; }
body { max-width: 64rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
h1 { font-size: 1.5rem; margin: 0; } h2 { font-size: 1.1rem; margin: 2rem 0 .5rem; }
table { border-collapse: collapse; width: 100%; }
th, td { text-align: left; vertical-align: top; padding: .2rem .6rem; border-bottom: 1px solid #8884; }
.number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums; }
.word { white-space: nowrap; }
.swatch { display: inline-block; width: .8em; height: .8em; margin-right: .4em; border-radius: 2px; }
.picture { overflow-x: auto; } svg text { fill: CanvasText; font-size: 14px; }
svg path { fill: none; stroke: #888; stroke-width: 1.5; } svg marker path { fill: #888; stroke: none; }
summary { cursor: pointer; padding: .3rem 0; } details:has(:target) { outline: 2px solid #8888; }
</style>
)";

struct Partition {
  std::string provider;
  std::vector<const Json*> nodes;
  std::set<size_t> sources;
  double ms = 0;
};

// Names come from the model and reasons from plugins, so all of them pass through here.
std::string Escaped(std::string_view text) {
  std::string result;
  for (const char c : Printable(text)) {
    const bool is_markup = std::string_view("&<>\"'").find(c) != std::string_view::npos;
    result += is_markup ? std::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return result;
}

std::string TextOf(const Json& text) { return Escaped(text.get<std::string>()); }
std::string TimeText(double ms) { return ms > 0 ? std::format("{:.3f} ms", ms) : ""; }
std::string NodeCount(size_t count) {
  return std::format("{} node{}", count, count == 1 ? "" : "s");
}

class Page {
 public:
  explicit Page(const Json& nodes) : nodes_(nodes) {
    for (const Json& node : nodes) {
      const size_t index = node["partition"];
      partitions_.resize(std::max(partitions_.size(), index + 1));
      Partition& partition = partitions_[index];
      partition.provider = node["provider"].is_null() ? "(none)" : TextOf(node["provider"]);
      partition.nodes.push_back(&node);
      partition.ms = node.value("partition_ms", 0.0);
      for (const Json& source : node["sources"])
        partition.sources.insert(nodes[source.get<size_t>()]["partition"].get<size_t>());
      partition.sources.erase(index);
      colours_.try_emplace(partition.provider, colours_.size());
    }
  }

  std::string Copies() const {
    std::string rows;
    for (const Json& node : nodes_) {
      for (const Json& copy : node["copies"]) {
        rows += std::format("<tr><td class=node>{}<td>{}<td>{}<td>{}<td class=number>{}\n",
                            TextOf(copy["value"]), TextOf(copy["from"]), TextOf(copy["to"]),
                            TextOf(copy["type"]), Escaped(CopySizeText(copy)));
      }
    }
    if (rows.empty()) return "";
    return std::format(
        "<h2>Copies</h2><table id=copies><tr><th>Value<th>From<th>To<th>Type<th "
        "class=number>Size{}</table>\n",
        rows);
  }

  std::string Providers() const {
    std::string html =
        "<h2>Providers</h2><table id=providers><tr><th>Provider<th class=number>Nodes<th "
        "class=number>Partitions<th class=number>Time";
    for (const auto& [provider, colour] : colours_) {
      size_t nodes = 0;
      size_t count = 0;
      double ms = 0;
      for (const Partition& partition : partitions_) {
        if (partition.provider != provider) continue;
        nodes += partition.nodes.size();
        ms += partition.ms;
        ++count;
      }
      html += std::format("<tr><td>{}{}<td class=number>{}<td class=number>{}<td class=number>{}",
                          Swatch(provider), provider, nodes, count, TimeText(ms));
    }
    return html + "</table>\n";
  }

  std::string Reasons() const {
    std::map<std::array<std::string, 3>, size_t> counts;
    for (const Json& node : nodes_) {
      for (const auto& [provider, reason] : node["declined"].items())
        ++counts[{Escaped(provider), TextOf(node["op"]), TextOf(reason)}];
    }
    if (counts.empty()) return "";
    std::string html =
        "<h2>Declined</h2><table id=declined><tr><th>Provider<th>Operator<th>Reason<th "
        "class=number>Nodes";
    for (const auto& [row, count] : counts) {
      html += std::format("<tr><td class=word>{}<td class=word>{}<td>{}<td class=number>{}", row[0],
                          row[1], row[2], count);
    }
    return html + "</table>\n";
  }

  // One box per partition, in the order of a run. An arrow is data that passes between two.
  std::string Picture() const {
    constexpr size_t kRow = 44;
    constexpr size_t kLeft = 110;
    constexpr double kBar = 300;
    double longest = 0;
    for (const Partition& partition : partitions_) longest = std::max(longest, partition.ms);
    std::string svg = std::format(
        R"(<h2>Partitions, in the order of a run</h2><div class=picture><svg width="960" height="{}">)"
        R"(<marker id="tip" markerWidth="5" markerHeight="4" refX="5" refY="2" orient="auto"><path d="M0 0L5 2L0 4z"/></marker>)",
        partitions_.size() * kRow);
    for (size_t i = 0; i < partitions_.size(); ++i) {
      const Partition& partition = partitions_[i];
      const size_t top = i * kRow + 2;
      const double bar = longest > 0 ? kBar * partition.ms / longest : 0;
      svg += std::format(
          R"(<a href="#nodes{0}"><rect class="partition" x="{1}" y="{2}" width="420" height="30" rx="5" fill="{3}" fill-opacity=".25" stroke="{3}"/>)"
          R"(<text x="{4}" y="{5}">{0} &#183; {6} &#183; {7}</text></a>)"
          R"(<rect x="545" y="{8}" width="{9:.1f}" height="14" fill="{3}"/><text x="{10:.1f}" y="{5}">{11}</text>)",
          i, kLeft, top, Colour(partition.provider), kLeft + 10, top + 20, partition.provider,
          Contents(partition), top + 8, bar, 552 + bar, TimeText(partition.ms));
      for (const size_t source : partition.sources) {
        const size_t bend = kLeft - std::min<size_t>(20 + 12 * (i - source), kLeft);
        const size_t from = source * kRow + 22;
        svg += source + 1 == i
                   ? std::format(R"(<path class="flow" d="M320 {}V{}")", from + 10, top)
                   : std::format(R"(<path class="flow" d="M{0} {1}C{2} {1} {2} {3} {0} {3}")",
                                 kLeft, from, bend, top + 10);
        svg += R"svg( marker-end="url(#tip)"/>)svg";
      }
      svg += '\n';
    }
    return svg + "</svg></div>\n";
  }

  std::string Nodes() const {
    std::string html =
        "<h2>Nodes</h2><p>Nodes that are fused count as one of them, and the others show no "
        "time.</p>";
    for (size_t i = 0; i < partitions_.size(); ++i) {
      const Partition& partition = partitions_[i];
      html += std::format(
          "<details open><summary id=nodes{0}>{1}Partition {0} on {2}: "
          "{3}</summary><table><tr><th>Node<th>Operator<th>Declined by<th class=number>Time",
          i, Swatch(partition.provider), partition.provider, NodeCount(partition.nodes.size()));
      for (const Json* node : partition.nodes) {
        std::string declined;
        for (const auto& [provider, reason] : (*node)["declined"].items())
          declined += std::format("<div>{}: {}</div>", Escaped(provider), TextOf(reason));
        html += std::format("<tr><td class=node>{}<td class=word>{}<td>{}<td class=number>{}\n",
                            TextOf((*node)["node"]), TextOf((*node)["op"]), declined,
                            TimeText(node->value("ms", 0.0)));
      }
      html += "</table></details>\n";
    }
    return html;
  }

 private:
  std::string_view Colour(const std::string& provider) const {
    static constexpr std::string_view kColours[] = {"#2b7bba", "#e08a1e", "#2e9e6b", "#b75fa8",
                                                    "#8a7a50"};
    return provider == "(none)" ? "#d33" : kColours[colours_.at(provider) % std::size(kColours)];
  }

  std::string Swatch(const std::string& provider) const {
    return std::format(R"(<span class=swatch style="background: {}"></span>)", Colour(provider));
  }

  static std::string Contents(const Partition& partition) {
    constexpr size_t kMaxLength = 28;
    std::set<std::string> seen;
    std::string ops;
    for (const Json* node : partition.nodes) {
      const std::string op = (*node)["op"];
      if (!seen.insert(op).second) continue;
      const bool fits = ops.size() + op.size() <= kMaxLength;
      ops += (ops.empty() ? "" : ", ") + (fits ? op : "...");
      if (!fits) break;
    }
    return std::format("{}: {}", NodeCount(partition.nodes.size()), Escaped(ops));
  }

  const Json& nodes_;
  std::vector<Partition> partitions_;
  std::map<std::string, size_t> colours_;
};

}  // namespace

std::string ExplainPage(const std::string& title, const std::string& subtitle, const Json& nodes) {
  const Page page(nodes);
  return std::format(
      "{0}<title>{1}</title></head><body><h1>{1}</h1><p>{2}</p>\n{3}{4}{5}{6}{7}</body></html>\n",
      kHead, Escaped(title), Escaped(subtitle), page.Providers(), page.Reasons(), page.Copies(),
      page.Picture(), page.Nodes());
}

}  // namespace tenon::cli
