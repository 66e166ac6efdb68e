package io.weft.protocol.alerts;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.api.AlertEvent;
import io.weft.api.AppId;
import io.weft.protocol.Codec;
import java.time.Instant;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * One message for one webhook.
 *
 * @param id the same in every try, so that a receiver can drop repeats
 * @param resolves the event whose problem is over, or null unless the alert says so
 * @param app null if the alert is about the cluster
 * @param subjects the services, nodes or ResourceManagers that it is about
 */
public record Alert(
    String id,
    AlertEvent event,
    @Nullable AlertEvent resolves,
    long atMillis,
    String cluster,
    @Nullable AppRef app,
    List<String> subjects,
    String message) {
  private static final int MAX_TEXT_LENGTH = 1000;
  private static final String ZERO_WIDTH_SPACE = "\u200b";

  /** The characters by which a chat finds a mention, a channel, a link or a host's name. */
  private static final Pattern TRIGGER = Pattern.compile("[@#~.:](?=[^\\s\\d])|@");

  /**
   * The app of an alert, which may be forgotten before the alert is delivered.
   *
   * @param id null if the alert is about a run of a schedule that has not started
   */
  public record AppRef(@Nullable AppId id, String name, String owner) {}

  /** Returns an id that follows from the parts, and gives none of them away. */
  public static String idOf(long... parts) {
    return UUID.nameUUIDFromBytes(Arrays.toString(parts).getBytes(UTF_8)).toString();
  }

  /** The JSON that the webhook gets. */
  public String body() {
    Map<String, Object> body = new LinkedHashMap<>();
    body.put("id", id);
    body.put("event", event);
    Optional.ofNullable(resolves).ifPresent(problem -> body.put("resolves", problem));
    body.put("time", Instant.ofEpochMilli(atMillis).toString());
    body.put("cluster", cluster);
    Optional.ofNullable(app).ifPresent(about -> body.put("app", about));
    body.put("subjects", subjects);
    body.put("message", message);
    body.put("text", text());
    return new String(Codec.encode(body), UTF_8);
  }

  /**
   * One line for a chat. A code span turns Markdown off. Slack still reads angle brackets there,
   * and finds links, so the brackets are replaced and the links are broken up.
   */
  private String text() {
    String source =
        app == null
            ? cluster
            : Objects.toString(app.id(), app.name()) + " of " + app.owner() + " on " + cluster;
    String line =
        StringUtils.replaceChars(source + ": " + message, "`<>", "'\u2039\u203a")
            .replaceAll("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]+", " ")
            .codePoints()
            .limit(MAX_TEXT_LENGTH)
            .collect(StringBuilder::new, StringBuilder::appendCodePoint, StringBuilder::append)
            .toString();
    return "Weft: `" + TRIGGER.matcher(line).replaceAll("$0" + ZERO_WIDTH_SPACE) + "`";
  }
}
