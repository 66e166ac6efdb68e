package io.weft.protocol.document;

import io.weft.api.scheduler.Setting;
import java.util.List;
import java.util.stream.Stream;

/**
 * An element of an XML file.
 *
 * @param ownText the text directly inside the element
 * @param allText that text with the text of the element's children, in the order written
 */
record XmlElement(
    String source,
    int line,
    String name,
    List<Setting> attributes,
    List<XmlElement> children,
    String ownText,
    String allText) {
  /** Returns the name without a namespace's prefix. */
  String localName() {
    return name.substring(name.indexOf(':') + 1);
  }

  /** Returns the element as a plugin sees it, with both attributes and elements as children. */
  Setting toSetting() {
    List<Setting> parts =
        Stream.concat(attributes.stream(), children.stream().map(XmlElement::toSetting)).toList();
    return new Setting(
        source, line, name, ownText.isBlank() && !parts.isEmpty() ? "" : ownText, parts);
  }

  /** Returns a setting with the element's position and all of its text, under another name. */
  Setting as(String otherName) {
    return new Setting(source, line, otherName, allText, List.of());
  }
}
