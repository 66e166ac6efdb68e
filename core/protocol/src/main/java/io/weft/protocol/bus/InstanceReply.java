package io.weft.protocol.bus;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.weft.api.Refusal;
import io.weft.protocol.Problem;
import org.jspecify.annotations.Nullable;

/**
 * One reply to an {@link InstanceRequest}.
 *
 * @param text a message's body or a thread dump, or null if the reply has neither
 * @param problem why the request failed, or null
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record InstanceReply(@Nullable String text, @Nullable Problem problem) {
  public static InstanceReply of(@Nullable String text) {
    return new InstanceReply(text, null);
  }

  public static InstanceReply of(Refusal refusal) {
    return new InstanceReply(null, Problem.of(refusal));
  }

  public @Nullable String textOrThrow() {
    if (problem != null) {
      throw problem.toRefusal();
    }
    return text;
  }
}
