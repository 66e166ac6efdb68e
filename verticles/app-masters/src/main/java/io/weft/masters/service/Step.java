package io.weft.masters.service;

import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.Revision;

/** A call that the service master has to make to the ResourceManager. */
sealed interface Step {
  record Start(Ask ask) implements Step {}

  record Cancel(String askKey) implements Step {}

  record Retire(Container instance) implements Step {}

  record Accept(Revision revision) implements Step {}

  record Reject(Revision revision, String reason) implements Step {}
}
