package io.weft.control.manager;

import io.weft.engine.Decision;
import io.weft.engine.Engine;
import io.weft.engine.Reports;
import java.util.List;
import java.util.function.Function;

/** One call to the engine, at the time given. */
public interface EngineCall<R> {
  Decision<R> on(Engine engine, long nowMillis);

  static <R> EngineCall<R> reading(Function<Reports, R> question) {
    return (engine, now) -> new Decision<>(List.of(), List.of(), question.apply(engine.reports()));
  }
}
