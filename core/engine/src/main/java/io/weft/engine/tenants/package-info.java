@NullMarked
package io.weft.engine.tenants;

import org.jspecify.annotations.NullMarked;
