/** Alerts, and their way to a webhook. Begin with {@link io.weft.protocol.alerts.Alert}. */
@NullMarked
package io.weft.protocol.alerts;

import org.jspecify.annotations.NullMarked;
