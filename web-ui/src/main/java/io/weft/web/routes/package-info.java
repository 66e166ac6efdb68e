@NullMarked
package io.weft.web.routes;

import org.jspecify.annotations.NullMarked;
