/* Stand-in: these are checked, as with CONFIG_DEBUG_VM. */
#define VM_BUG_ON_PAGE(condition, page) BUG_ON(condition)
#define VM_BUG_ON_FOLIO VM_BUG_ON_PAGE
#define VM_BUG_ON_MM VM_BUG_ON_PAGE
#define VM_BUG_ON_VMA VM_BUG_ON_PAGE
#define VM_WARN_ON_ONCE_MM VM_BUG_ON_PAGE
#define VM_WARN_ON_FOLIO VM_BUG_ON_PAGE
#define VM_WARN_ON_ONCE_FOLIO VM_BUG_ON_PAGE
#define VM_WARN_ON_ONCE_PAGE VM_BUG_ON_PAGE
