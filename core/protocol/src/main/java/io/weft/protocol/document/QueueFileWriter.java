package io.weft.protocol.document;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.dataformat.yaml.YAMLGenerator;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.weft.api.scheduler.HadoopProperties;
import io.weft.api.scheduler.Setting;
import io.weft.protocol.QueueConfig;
import java.io.UncheckedIOException;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.text.StringEscapeUtils;

/**
 * Writes a parsed queue file as text that means the same when it is applied. The journal keeps only
 * the parsed tree, so comments and layout are not those of the original.
 */
public final class QueueFileWriter {
  private static final String INDENT = "  ";

  private QueueFileWriter() {}

  /** The result has no separate site file: an XML file carries the site's properties within it. */
  public static QueueText write(QueueConfig config) {
    Setting scheduler = config.scheduler();
    String text = scheduler == null ? xml(config) : yaml(scheduler, config.root());
    return new QueueText(config.root().source(), text, null, null);
  }

  private static String yaml(Setting scheduler, Setting root) {
    Map<String, Object> whole = new LinkedHashMap<>();
    whole.put("scheduler", scheduler.value());
    root.children().forEach(entry -> whole.put(entry.name(), yamlValue(entry)));
    try {
      return YAMLMapper.builder()
          .enable(
              YAMLGenerator.Feature.MINIMIZE_QUOTES,
              YAMLGenerator.Feature.INDENT_ARRAYS_WITH_INDICATOR)
          .disable(YAMLGenerator.Feature.WRITE_DOC_START_MARKER, YAMLGenerator.Feature.SPLIT_LINES)
          .build()
          .writeValueAsString(whole);
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * The tree does not tell an empty text from an empty list or mapping, and neither can a plugin.
   */
  private static Object yamlValue(Setting setting) {
    List<Setting> children = setting.children();
    if (children.isEmpty()) {
      String text = setting.text();
      return text.isEmpty() ? Map.of() : text.matches("true|false") ? Boolean.valueOf(text) : text;
    }
    if (children.stream().allMatch(child -> child.name().isEmpty())) {
      return children.stream().map(QueueFileWriter::yamlValue).toList();
    }
    Map<String, Object> entries = new LinkedHashMap<>();
    children.forEach(child -> entries.put(child.name(), yamlValue(child)));
    return entries;
  }

  private static String xml(QueueConfig config) {
    StringBuilder out = new StringBuilder("<?xml version=\"1.0\"?>\n");
    if (!config.site().isEmpty()) {
      out.append("<?" + QueueText.SITE_INSTRUCTION + "\n")
          .append(configuration(config.site()))
          .append("?>\n");
    }
    Setting root = config.root();
    if (root.is("configuration")) {
      return out.append(configuration(HadoopProperties.in(root))).toString();
    }
    element(root, "", out);
    return out.append('\n').toString();
  }

  /**
   * To Hadoop, an empty element is no value at all, so an empty value is written as an attribute.
   */
  private static String configuration(List<Setting> properties) {
    return properties.stream()
        .map(
            property ->
                property.text().isEmpty()
                    ? "  <property name=\"" + inAttribute(property.name()) + "\" value=\"\"/>\n"
                    : "  <property>\n    <name>"
                        + inText(property.name())
                        + "</name>\n    <value>"
                        + inText(property.text())
                        + "</value>\n  </property>\n")
        .collect(joining("", "<configuration>\n", "</configuration>\n"));
  }

  private static void element(Setting element, String indent, StringBuilder out) {
    out.append('<').append(element.name());
    Set<String> attributes = new HashSet<>();
    for (Setting child : element.children()) {
      if (!isAttribute(element, child) || !attributes.add(child.name())) {
        break;
      }
      out.append(' ')
          .append(child.name())
          .append("=\"")
          .append(inAttribute(child.text()))
          .append('"');
    }
    List<Setting> nested = element.children().subList(attributes.size(), element.children().size());
    if (nested.isEmpty() && element.text().isEmpty()) {
      out.append("/>");
      return;
    }
    // White space would become part of the element's own text, if it has any.
    boolean indents = element.text().isEmpty();
    out.append('>').append(inText(element.text()));
    for (Setting child : nested) {
      out.append(indents ? "\n" + indent + INDENT : "");
      element(child, indent + INDENT, out);
    }
    out.append(indents ? "\n" + indent : "").append("</").append(element.name()).append('>');
  }

  /**
   * The tree does not tell attributes from elements. These are the ones that Hadoop reads as
   * attributes.
   */
  private static boolean isAttribute(Setting parent, Setting child) {
    return child.children().isEmpty()
        && (Stream.of("name", "type", "create", "xmlns").anyMatch(child::is)
            || child.name().contains(":")
            || (parent.is("rule") && child.is("queue")));
  }

  /** Without a plain '>', no text can end the instruction that holds the site's properties. */
  private static String inText(String text) {
    return StringEscapeUtils.escapeXml10(text)
        .replace("&quot;", "\"")
        .replace("&apos;", "'")
        .replace("\r", "&#13;");
  }

  private static String inAttribute(String text) {
    return inText(text).replace("\"", "&quot;").replace("\n", "&#10;").replace("\t", "&#9;");
  }
}
