package io.weft.controller;

import io.weft.api.Refusal;
import io.weft.engine.Engine;
import io.weft.engine.decision.Decision;
import io.weft.engine.query.Reports;
import java.util.List;
import java.util.function.Function;
import org.slf4j.LoggerFactory;

/** One call to the engine, which is given the current time. */
public interface EngineCall<R> {
  Decision<R> on(Engine engine, long nowMillis);

  /**
   * Makes a call that only reads. A read changes nothing, so a bug in it fails the request and does
   * not stop the engine.
   */
  static <R> EngineCall<R> reading(Function<Reports, R> question) {
    return (engine, now) -> {
      try {
        return new Decision<>(List.of(), List.of(), question.apply(engine.reports()));
      } catch (Refusal refusal) {
        throw refusal;
      } catch (RuntimeException bug) {
        LoggerFactory.getLogger(EngineCall.class).error("a read failed", bug);
        throw Refusal.failed("the request failed; see the ResourceManager's log");
      }
    };
  }
}
