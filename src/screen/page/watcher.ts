/**
 * Runs in the page, before the page's own scripts, and reports what is done there. It is sent as source text, so it
 * can use nothing from outside itself. The socket stays in this closure, where no later script can reach it.
 */
export function watcher(socketUrl: string): void {
  document.currentScript?.remove()
  const socket = new WebSocket(socketUrl)
  const send = socket.send.bind(socket)
  const { stringify } = JSON
  const opened = new Promise((resolve) => socket.addEventListener('open', resolve))
  const post = (message: object): void => {
    const text = stringify(message)
    if (socket.readyState === socket.CONNECTING) void opened.then(() => send(text))
    else send(text)
  }
  socket.addEventListener('message', () => post({ caughtUp: true }))

  // Remembered, because a "show password" button turns the field into a plain one.
  const passwordFields = new Set<HTMLInputElement>()
  const passwords = (): string[] => {
    document.querySelectorAll<HTMLInputElement>('input[type=password]').forEach((field) => passwordFields.add(field))
    return Array.from(passwordFields, (field) => field.value)
  }
  const report = (type: string, target: string, more: object = {}): void =>
    post({ type, target, passwords: passwords(), ...more })
  const isSecret = (field: HTMLInputElement): boolean => {
    if (field.type === 'password') passwordFields.add(field)
    return passwordFields.has(field)
  }

  function describe(element: Element): string {
    const [id, name] = [element.getAttribute('id'), element.getAttribute('name')]
    const words =
      element.getAttribute('aria-label') ??
      (element as HTMLInputElement).labels?.[0]?.innerText ??
      (element.matches('input[type=submit], input[type=button]') ? element.getAttribute('value') : undefined) ??
      (element.matches('form, body, html, textarea, [contenteditable]') ? '' : element.textContent)
    const label = words.trim().replace(/\s+/g, ' ').slice(0, 60)
    return `${element.localName}${id ? `#${id}` : ''}${name ? `[name=${name}]` : ''}${label && ` "${label}"`}`
  }

  function submitted(form: HTMLFormElement, submitter?: HTMLElement | null): void {
    const fields = Array.from(new FormData(form, submitter), ([name, value]) => [
      name,
      typeof value === 'string' ? value : value.name,
    ])
    report('submit', describe(form), { fields })
  }

  function on<Type extends keyof WindowEventMap>(
    type: Type,
    listener: (event: WindowEventMap[Type], element: HTMLInputElement) => void,
  ): void {
    addEventListener(type, (event) => listener(event, event.composedPath()[0] as HTMLInputElement), true)
  }

  on('click', (_, element) => report('click', describe(element.closest('a, button, [role], summary') ?? element)))
  on('input', (_, field) => {
    const shown = /^(?:checkbox|radio)$/.test(field.type) ? String(field.checked) : (field.value ?? field.innerText)
    report('input', describe(field), { value: isSecret(field) ? '[masked]' : String(shown) })
  })
  on('keydown', ({ key, ctrlKey, altKey, metaKey }, field) => {
    const held = `${ctrlKey ? 'Control+' : ''}${altKey ? 'Alt+' : ''}${metaKey ? 'Meta+' : ''}`
    const isTyping = key.length === 1 && (isSecret(field) || (!held && field.matches(':read-write')))
    if (!isTyping && !/^(?:Control|Alt|Meta|Shift)$/.test(key)) report('key', describe(field), { value: held + key })
  })
  // A submit event that a script made up sends no form.
  on('submit', (event) => event.isTrusted && submitted(event.target as HTMLFormElement, event.submitter))
  on('error', (event) => event.message && report('error', location.pathname, { value: event.message }))
  on('unhandledrejection', (event) => report('error', location.pathname, { value: String(event.reason) }))
  const moved = (): void =>
    report('navigate', location.pathname + location.hash, { fields: [...new URLSearchParams(location.search)] })
  on('popstate', moved)

  // These two act without firing any event.
  const { submit } = HTMLFormElement.prototype
  HTMLFormElement.prototype.submit = function () {
    submitted(this)
    submit.call(this)
  }
  const { pushState } = History.prototype
  History.prototype.pushState = function (...args) {
    pushState.apply(this, args)
    moved()
  }
}
